//! Source lines for IR text that has no debug information: the lines of the text itself.

use std::ptr::null_mut;

use llvm_sys::{debuginfo::*, prelude::*};

use super::{Function, Module, llvm};

/// A line and a column.
type Position = (u32, u32);

/// Where each `define` is, and what looks like its instructions. LLVM's parser keeps no positions.
fn scan(text: &str) -> Vec<(u32, Vec<Position>)> {
    let (mut functions, mut is_inside, mut in_table) = (Vec::<(u32, Vec<Position>)>::new(), false, false);
    for (number, line) in (1..).zip(text.lines()) {
        let code = line.split(';').next().unwrap_or_default().trim();
        if code.starts_with("define ") {
            functions.push((number, Vec::new()));
            is_inside = true;
        } else if code.starts_with('}') {
            is_inside = false;
        } else if in_table {
            in_table = !code.starts_with(']');
        } else if let Some((_, instructions)) = functions.last_mut().filter(|_| is_inside) {
            let is_instruction = !code.is_empty() && !code.ends_with([':', '{']);
            instructions.extend(is_instruction.then(|| (number, (line.len() - line.trim_start().len()) as u32 + 1)));
            in_table = code.ends_with('[');
        }
    }
    functions
}

impl Module<'_> {
    /// Gives each instruction its place in the text that this module was parsed from, unless some have a place.
    /// In a function whose instructions are not one to a line, they get the line of its `define`.
    pub fn locate(&mut self, text: &str, file: &str) {
        let (functions, scanned): (Vec<_>, _) = (self.definitions().collect(), scan(text));
        if functions.len() != scanned.len() || functions.iter().any(|&it| !llvm!(LLVMGetSubprogram(it)).is_null()) {
            return;
        }
        let (builder, none) = (llvm!(LLVMCreateDIBuilder(self.raw)), c"".as_ptr());
        let file = llvm!(LLVMDIBuilderCreateFile(builder, file.as_ptr().cast(), file.len(), none, 0));
        let (language, kind) = (
            LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC,
            LLVMDWARFEmissionKind::LLVMDWARFEmissionKindLineTablesOnly,
        );
        #[rustfmt::skip]
        llvm!(LLVMDIBuilderCreateCompileUnit(
            builder, language, file, none, 0, 0, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0, none, 0
        ));
        let ty = llvm!(LLVMDIBuilderCreateSubroutineType(builder, file, null_mut(), 0, 0));
        for (function, (line, positions)) in functions.into_iter().zip(scanned) {
            let scope =
                llvm!(LLVMDIBuilderCreateFunction(builder, file, none, 0, none, 0, file, line, ty, 0, 1, line, 0, 0));
            llvm!(LLVMSetSubprogram(function, scope));
            let instructions: Vec<LLVMValueRef> = Function::wrap(function).instructions().collect();
            let is_exact = instructions.len() == positions.len();
            for (index, instruction) in instructions.into_iter().enumerate() {
                let (line, column) = if is_exact { positions[index] } else { (line, 1) };
                let place = llvm!(LLVMDIBuilderCreateDebugLocation(self.context.raw, line, column, scope, null_mut()));
                llvm!(LLVMInstructionSetDebugLoc(instruction, place));
            }
        }
        llvm!(LLVMDIBuilderFinalize(builder));
        llvm!(LLVMDisposeDIBuilder(builder));
    }
}
