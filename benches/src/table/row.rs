//! One figure against its target.

use std::fmt;

#[derive(Clone, Copy)]
pub(super) enum Target {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
    /// A ratio of ours to a peer's that has no target. It is won from 1 up.
    Peer,
}

pub(super) struct Row {
    pub(super) name: String,
    pub(super) figure: f64,
    /// What follows a number, with its space if it needs one.
    pub(super) unit: &'static str,
    /// The measurements behind the figure.
    pub(super) detail: String,
    pub(super) target: Target,
}

impl Row {
    pub(super) fn ratio(name: impl Into<String>, figure: f64, detail: String, target: Target) -> Self {
        Self { name: name.into(), figure, unit: "×", detail, target }
    }

    pub(super) fn amount(
        name: impl Into<String>,
        figure: f64,
        unit: &'static str,
        detail: String,
        target: Target,
    ) -> Self {
        Self { name: name.into(), figure, unit, detail, target }
    }
}

/// Two times, given in seconds, in the unit that suits each.
pub(super) fn against(ours: f64, theirs: f64) -> String {
    let show = |seconds: f64| match seconds {
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        ..0.1 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{:.0} ms", seconds * 1e3),
    };
    format!("{} against {}", show(ours), show(theirs))
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, figure, unit, detail, target } = self;
        let verdict = |is_met| if is_met { "met" } else { "**missed**" };
        let (target, result) = match target {
            Target::AtLeast(bound) => (format!("at least {bound}{unit}"), verdict(figure >= bound)),
            Target::AtMost(bound) => (format!("at most {bound}{unit}"), verdict(figure <= bound)),
            Target::Under(bound) => (format!("under {bound}{unit}"), verdict(figure < bound)),
            Target::Peer => ("none".into(), if *figure >= 1.0 { "won" } else { "lost" }),
        };
        let decimals = if *figure < 10.0 { 2 } else { 1 };
        write!(f, "| {name} | {figure:.decimals$}{unit} ({detail}) | {target} | {result} |")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_judged_before_it_is_rounded() {
        let row = |figure, target| Row::ratio("row", figure, against(2e-5, 1e-3), target).to_string();
        let missed = "| row | 50.0× (20.0 µs against 1.00 ms) | at least 50× | **missed** |";
        assert_eq!(row(49.99, Target::AtLeast(50.0)), missed);
        assert!(row(2.0, Target::AtMost(2.0)).ends_with("| met |"));
        assert!(row(2.0, Target::Under(2.0)).ends_with("| **missed** |"));
        assert!(row(0.5, Target::Peer).ends_with("| none | lost |"));
    }
}
