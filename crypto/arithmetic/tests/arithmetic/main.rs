//! Every back end against arkworks. The emulated ones also assert the limbs' bounds on the way.

mod inputs;
mod points;
mod scalars;
