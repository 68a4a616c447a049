//! A transaction's own copy of its keys. Nothing reaches the dictionary until all of its actions succeed.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key, KeySet, Value};
use tamandua_primitives::codec;

use super::Failure;

/// The record that a module stored as `value`.
pub fn read_record<T: BorshDeserialize>(value: &Value) -> Option<T> {
    codec::decode(value, Value::MAX_LEN).ok()
}

#[derive(Clone)]
struct Cell {
    was_present: bool,
    is_written: bool,
    value: Option<Value>,
}

/// The values of a transaction's declared keys, and no others.
#[derive(Clone)]
pub(crate) struct View<'a> {
    keys: &'a KeySet,
    /// One for each key.
    cells: Vec<Cell>,
    deletions_left: usize,
}

impl<'a> View<'a> {
    /// A view of `keys` with these `values`, over a dictionary that can take `deletions_left` deletions.
    pub(crate) fn new(
        keys: &'a KeySet,
        values: impl Iterator<Item = Option<Value>>,
        deletions_left: usize,
    ) -> Self {
        let cells =
            values.map(|value| Cell { was_present: value.is_some(), is_written: false, value }).collect();
        Self { keys, cells, deletions_left }
    }

    pub(crate) fn get(&self, key: &Key) -> Result<Option<&Value>, Failure> {
        Ok(self.cells[self.place(key, Access::Read)?].value.as_ref())
    }

    pub(crate) fn put(&mut self, key: &Key, value: Value) -> Result<(), Failure> {
        let place = self.place(key, Access::Write)?;
        let cell = &mut self.cells[place];
        self.deletions_left += usize::from(cell.was_present && cell.value.is_none());
        (cell.is_written, cell.value) = (true, Some(value));
        Ok(())
    }

    /// [`get`](Self::get), decoded.
    pub(crate) fn record<T: BorshDeserialize>(&self, key: &Key) -> Result<Option<T>, Failure> {
        self.get(key)?.map(|value| read_record(value).ok_or(Failure::MALFORMED_VALUE)).transpose()
    }

    /// [`put`](Self::put), encoded.
    pub(crate) fn put_record(&mut self, key: &Key, record: &impl BorshSerialize) -> Result<(), Failure> {
        self.put(key, Value::new(&codec::encode(record)).map_err(|_| Failure::RECORD_TOO_LARGE)?)
    }

    /// Fails with [`Failure::TRY_AGAIN`], and changes nothing, if the tail has no slot to fill the gap.
    pub(crate) fn delete(&mut self, key: &Key) -> Result<(), Failure> {
        let place = self.place(key, Access::Delete)?;
        let cell = &mut self.cells[place];
        if cell.was_present && cell.value.is_some() {
            self.deletions_left = self.deletions_left.checked_sub(1).ok_or(Failure::TRY_AGAIN)?;
        }
        (cell.is_written, cell.value) = (true, None);
        Ok(())
    }

    /// Each written key with its last value, in order of key.
    pub(crate) fn into_writes(self) -> impl Iterator<Item = (&'a Key, Option<Value>)> {
        let cells = self.keys.entries().iter().zip(self.cells);
        cells.filter(|(_, cell)| cell.is_written).map(|((key, _), cell)| (key, cell.value))
    }

    fn place(&self, key: &Key, needed: Access) -> Result<usize, Failure> {
        let entries = self.keys.entries();
        let place = entries.binary_search_by(|(declared, _)| declared.cmp(key)).ok();
        place.filter(|&place| entries[place].1 >= needed).ok_or(Failure::UNDECLARED_KEY)
    }
}
