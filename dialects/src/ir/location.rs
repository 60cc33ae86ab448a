//! Source locations.

use mlir_sys::*;

use super::mlir;
use crate::{Place, ffi};

/// Where an operation came from. It also gives access to the context.
#[derive(Clone, Copy, PartialEq)]
pub struct Location<'a>(pub(crate) melior::ir::Location<'a>);

impl<'a> Location<'a> {
    pub(crate) fn wrap(raw: MlirLocation) -> Self {
        Self(mlir!(melior::ir::Location::from_raw(raw)))
    }

    pub(crate) fn context(self) -> MlirContext {
        mlir!(mlirLocationGetContext(self.0.to_raw()))
    }

    /// The innermost file position, without inlining history or debug information.
    pub fn plain(self) -> Option<Self> {
        let location = self.0;
        if location.is_file_line_col_range() {
            Some(self)
        } else if location.is_name() {
            Self(location.name_child_location()).plain()
        } else if location.is_call_site() {
            Self(location.call_site_callee()).plain().or_else(|| Self(location.call_site_caller()).plain())
        } else if location.is_fused() {
            (0..location.fused_num_locations()).find_map(|index| Self(location.fused_location(index)).plain())
        } else {
            None
        }
    }

    /// The position of the outermost call that it was inlined from, or its own.
    pub fn outermost(self) -> Option<Self> {
        let location = self.0;
        if location.is_call_site() {
            Self(location.call_site_caller()).outermost()
        } else if location.is_fused() {
            (0..location.fused_num_locations()).find_map(|index| Self(location.fused_location(index)).outermost())
        } else {
            self.plain()
        }
    }

    /// Its file, line and column.
    pub fn place(self) -> Option<Place> {
        let plain = self.plain()?.0;
        let file = mlir!(ffi::bytes(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(plain.to_raw()))));
        let (line, column) = (plain.file_line_col_range_start_line(), plain.file_line_col_range_start_column());
        Some(Place::new(String::from_utf8_lossy(file), line, column))
    }

    pub(crate) fn moved_to(self, place: &Place) -> Self {
        let (line, column) = (place.line as u32, place.column as u32);
        Self::wrap(mlir!(mlirLocationFileLineColGet(self.context(), ffi::lend(&place.file), line, column)))
    }
}
