//! Chooses the precompiled headers for a source. They are kept in memory for the whole process.
//!
//! There are two *layers*. The first has what the arguments include in every source. The second has the system headers
//! with which this source starts, such as `<cuda_fp16.h>`.
//!
//! A layer is made with only those of the user's macros and folders that could change it: a macro whose name it
//! mentions, and a folder that holds a name that it searches for. So `-DTILE=16` and `-DTILE=32` share their layers,
//! and `-DNDEBUG` gets its own.

use std::{
    iter,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::SystemTime,
};

use crate::{
    File, ROOT, Request,
    arguments::{Arguments, Macro, Plan},
    ffi::{self, Goal},
    files::{Entry, Files, normal},
    leading,
    precompiled::Precompiled,
    recent::Recent,
};

/// CUDA's first layer takes about 10 MB.
static LAYERS: Recent<Layer> =
    Recent::new(192 << 20, |layer| (1 << 20) + layer.header.contents.as_ref().map_or(0, Vec::len));

const PATHS: [&str; 2] = ["/<kopt>/prelude.pch", "/<kopt>/includes.pch"];

/// The user's arguments that a layer depends on.
#[derive(Debug, Default, PartialEq)]
struct Influences {
    macros: Vec<Macro>,
    /// Each with the names in it that the layer searched for.
    folders: Vec<(PathBuf, Vec<PathBuf>)>,
}

struct Layer {
    plan: Arc<Plan>,
    parent: Weak<Layer>,
    text: Vec<u8>,
    influences: Influences,
    /// One that failed is kept too, so that it is tried only once.
    header: Precompiled,
}

/// The layers for one request, and what they leave of it.
pub(crate) struct Prelude {
    pub plan: Arc<Plan>,
    layers: Vec<Arc<Layer>>,
    pub macros_left: Vec<Macro>,
    pub source_left: Vec<u8>,
    folders: Vec<PathBuf>,
}

impl Prelude {
    /// There is none if the request is better compiled from scratch.
    pub fn of(request: Request<'_>, arguments: &Arguments, plan: &Arc<Plan>) -> Option<Self> {
        if !request.precompiles || !request.replaced.is_empty() {
            return None;
        }
        let mut prelude = Self {
            plan: Arc::clone(plan),
            layers: Vec::new(),
            macros_left: arguments.macros.clone(),
            source_left: Vec::new(),
            folders: arguments.folders.iter().cloned().chain(plan.folders()).collect(),
        };
        prelude.add_layer(request, b"")?;
        let is_system = |name: &Path| !prelude.folders.iter().any(|folder| holds(request.added, folder, name));
        let (includes, rest) = leading::take_includes(request.source.1, is_system);
        let has_includes = !includes.is_empty() && prelude.add_layer(request, &includes).is_some();
        prelude.source_left = if has_includes { rest } else { request.source.1.to_vec() };
        Some(prelude)
    }

    /// The layers, as files.
    pub fn files(&self) -> Vec<File<'_>> {
        iter::zip(PATHS.map(Path::new), self.layers.iter().filter_map(|layer| layer.header.contents.as_deref()))
            .collect()
    }

    /// That of the last layer.
    pub fn path(&self) -> Option<&Path> {
        self.layers.len().checked_sub(1).map(|last| Path::new(PATHS[last]))
    }

    /// The files of the disk that they hold.
    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.layers.iter().flat_map(|layer| layer.header.headers())
    }

    fn add_layer(&mut self, request: Request<'_>, text: &[u8]) -> Option<()> {
        let added = request.added;
        let parent = self.layers.last().map_or_else(Weak::new, Arc::downgrade);
        let is_kin = |it: &Layer| Arc::ptr_eq(&it.plan, &self.plan) && it.parent.ptr_eq(&parent) && it.text == text;
        let fits = |it: &Layer| it.influences == self.influences_on(it, added);
        let layer = match LAYERS.find(|it| is_kin(it) && fits(it) && it.header.is_fresh()) {
            Some(layer) => layer,
            None => {
                // What a layer depends on shows only once it is made. The first guess is nearly always right.
                let guess = LAYERS.find(is_kin).map(|kin| self.influences_on(&kin, added));
                let first = LAYERS.add(self.make(request, text, guess.unwrap_or_default())?);
                let second = || Some(LAYERS.add(self.make(request, text, self.influences_on(&first, added))?));
                Some(if fits(&first) { first } else { second()? }).filter(|it| fits(it))?
            }
        };
        layer.header.contents.as_ref()?;
        self.macros_left.retain(|it| !layer.influences.macros.contains(it));
        self.layers.push(layer);
        Some(())
    }

    fn influences_on(&self, layer: &Layer, added: &[File<'_>]) -> Influences {
        let held = |folder: &PathBuf| {
            let names: Vec<_> =
                layer.header.sought_names.iter().filter(|name| holds(added, folder, name)).cloned().collect();
            (!names.is_empty()).then(|| (folder.clone(), names))
        };
        Influences {
            macros: self
                .macros_left
                .iter()
                .filter(|it| layer.header.identifiers.contains(&*it.name()))
                .cloned()
                .collect(),
            folders: self.folders.iter().filter_map(held).collect(),
        }
    }

    /// Gives nothing if it would hold a file whose changes cannot be seen.
    fn make(&self, request: Request<'_>, text: &[u8], influences: Influences) -> Option<Layer> {
        let is_in_memory = |(folder, names): &(PathBuf, Vec<PathBuf>)| {
            names.iter().any(|name| matches!(Files(request.added).find(&normal(&folder.join(name))), Entry::File(_)))
        };
        // A precompiled header makes its paths absolute.
        if influences.folders.iter().any(|it| is_in_memory(it) || it.0.is_relative()) {
            return None;
        }
        let parent = self.layers.last();
        let key = format!("{:?}", (&self.plan.words, parent.map(|it| it.header.hash), text, &influences));
        let header = request.store.and_then(|store| Precompiled::load(store, key.as_bytes())).unwrap_or_else(|| {
            let header = self.precompile(request, text, &influences);
            request.store.inspect(|&store| header.save(store, key.as_bytes()));
            header
        });
        let parent = parent.map_or_else(Weak::new, Arc::downgrade);
        Some(Layer { plan: Arc::clone(&self.plan), parent, text: text.to_vec(), influences, header })
    }

    fn precompile(&self, request: Request<'_>, text: &[u8], influences: &Influences) -> Precompiled {
        let (start, source) = (SystemTime::now(), Path::new(ROOT).join(format!("layer-{}.h", self.layers.len())));
        let folders: Vec<_> = influences.folders.iter().map(|(folder, _)| folder.clone()).collect();
        let words = self.plan.command(&source, &folders, self.path(), &influences.macros);
        let added = [request.added, &self.files()].concat();
        let mut results =
            ffi::run(&words, &Files(&added), &[(&source, text)], influences.macros.len(), Goal::PrecompiledHeader);
        if self.layers.is_empty() {
            request.hidden_macros.iter().for_each(|name| _ = results.identifiers.remove(*name));
        }
        Precompiled::new(results, &Files(&added), start)
    }
}

fn holds(added: &[File<'_>], folder: &Path, name: &Path) -> bool {
    let path = folder.join(name);
    match Files(added).find(&normal(&path)) {
        Entry::Elsewhere => name.is_relative() && path.exists(),
        entry => name.is_relative() && matches!(entry, Entry::File(_)),
    }
}
