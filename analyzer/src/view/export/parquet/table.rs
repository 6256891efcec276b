//! Writes rows to one Parquet file. The first row decides the columns.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use rustc_hash::FxHashMap;

use crate::view::export::destination::{Draft, unwritable};

const ROWS_IN_GROUP: usize = 1 << 17;

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Text(Option<&'a str>),
    Whole(Option<i64>),
    /// In microseconds since 1970, the finest unit that every engine reads.
    Moment(Option<i64>),
    Number(Option<f64>),
    Flag(bool),
}

/// The values that wait to be written. One of the four lists is in use.
#[derive(Default)]
struct Column {
    /// For each row, 0 if it is null and else 1.
    levels: Vec<i16>,
    texts: Vec<ByteArray>,
    wholes: Vec<i64>,
    numbers: Vec<f64>,
    flags: Vec<bool>,
}

pub struct Table {
    path: PathBuf,
    overwrite: bool,
    file: Option<(Draft, SerializedFileWriter<BufWriter<File>>)>,
    columns: Vec<Column>,
    /// Most texts come again and again, and then share their bytes.
    texts: FxHashMap<String, ByteArray>,
}

impl Table {
    pub fn new(path: PathBuf, overwrite: bool) -> Self {
        Self { path, overwrite, file: None, columns: Vec::new(), texts: FxHashMap::default() }
    }

    pub fn push(&mut self, row: &[(&str, Cell<'_>)]) -> Result<()> {
        if self.file.is_none() {
            self.create(row)?;
        }
        for (column, &(_, cell)) in self.columns.iter_mut().zip(row) {
            let pushed = match cell {
                Cell::Text(text) => text.map(|text| {
                    let shared = self.texts.get(text).cloned().unwrap_or_else(|| {
                        self.texts.entry(text.to_owned()).or_insert(text.into()).clone()
                    });
                    column.texts.push(shared);
                }),
                Cell::Whole(value) | Cell::Moment(value) => value.map(|it| column.wholes.push(it)),
                Cell::Number(value) => value.map(|it| column.numbers.push(it)),
                Cell::Flag(value) => Some(value).map(|it| column.flags.push(it)),
            };
            column.levels.push(pushed.is_some().into());
        }
        if self.waiting_rows() == ROWS_IN_GROUP {
            self.write_group().with_context(|| unwritable(&self.path))?;
        }
        Ok(())
    }

    /// A table with no rows has no file.
    pub fn close(mut self) -> Result<Option<Draft>> {
        self.write_group().with_context(|| unwritable(&self.path))?;
        let Some((draft, writer)) = self.file else { return Ok(None) };
        writer.close().with_context(|| unwritable(&self.path))?;
        Ok(Some(draft))
    }

    fn waiting_rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.levels.len())
    }

    fn create(&mut self, row: &[(&str, Cell<'_>)]) -> Result<()> {
        let field = |(name, cell): &(&str, Cell<'_>)| match cell {
            Cell::Text(_) => format!("optional binary {name} (STRING);"),
            Cell::Whole(_) => format!("optional int64 {name};"),
            Cell::Moment(_) => format!("optional int64 {name} (TIMESTAMP(MICROS,true));"),
            Cell::Number(_) => format!("optional double {name};"),
            Cell::Flag(_) => format!("optional boolean {name};"),
        };
        let fields: String = row.iter().map(field).collect();
        let schema = Arc::new(parse_message_type(&format!("message row {{ {fields} }}"))?);
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder).with_context(|| unwritable(folder))?;
        }
        let (draft, file) = Draft::create(&self.path, self.overwrite)?;
        let writer = SerializedFileWriter::new(BufWriter::new(file), schema, properties.into())?;
        self.file = Some((draft, writer));
        self.columns.resize_with(row.len(), Column::default);
        Ok(())
    }

    fn write_group(&mut self) -> Result<()> {
        let is_empty = self.waiting_rows() == 0;
        let Some((_, writer)) = self.file.as_mut().filter(|_| !is_empty) else { return Ok(()) };
        let mut group = writer.next_row_group()?;
        for column in self.columns.iter_mut().map(std::mem::take) {
            let mut out = group.next_column()?.context("a column is missing from the schema")?;
            use parquet::column::writer::ColumnWriter::*;
            match out.untyped() {
                ByteArrayColumnWriter(_) => column.write::<ByteArrayType>(out, &column.texts)?,
                Int64ColumnWriter(_) => column.write::<Int64Type>(out, &column.wholes)?,
                DoubleColumnWriter(_) => column.write::<DoubleType>(out, &column.numbers)?,
                _ => column.write::<BoolType>(out, &column.flags)?,
            }
        }
        group.close()?;
        self.texts.clear();
        Ok(())
    }
}

impl Column {
    fn write<T: DataType>(
        &self,
        mut out: SerializedColumnWriter<'_>,
        values: &[T::T],
    ) -> Result<()> {
        out.typed::<T>().write_batch(values, Some(&self.levels), None)?;
        Ok(out.close()?)
    }
}
