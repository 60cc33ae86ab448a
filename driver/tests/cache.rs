//! The compile cache: what must be a hit, and above all what must not.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Duration,
};

use kopt::{Cache, Compilation, Compiler, Language, Options, Source};
use tempfile::TempDir;

const INCLUDER: &str = "#include \"sub/n.h\"\nkernel void k(global int *x) { *x = N; }";

/// A compiler, with a folder for its cache and for headers.
struct Fixture {
    folder: TempDir,
    options: Options,
    compiler: Compiler,
}

impl Fixture {
    fn new() -> Self {
        let (folder, mut options) = (tempfile::tempdir().unwrap(), Options::default());
        options.cache = Some(Cache::new(folder.path().join("cache")));
        for name in ["first", "second"] {
            options.clang_arguments.extend(["-I".into(), folder.path().join(name).into()]);
        }
        Self { folder, options, compiler: Compiler::new() }
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn compile(&self, source: &Source) -> Compilation {
        self.compiler.compile(source, &self.options).accepted().unwrap()
    }

    /// Asserts that the source compiles afresh to code with this number in it, and is a hit after that.
    #[track_caller]
    fn assert_miss_then_hit(&self, source: &Source, number: u32) {
        for is_cached in [false, true] {
            let compilation = self.compile(source);
            assert_eq!(compilation.is_cached, is_cached);
            assert!(compilation.ptx().unwrap().contains(&format!(" {number};")));
        }
    }

    fn entries(&self) -> Vec<PathBuf> {
        let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
        list(&self.folder.path().join("cache")).flat_map(|shard| list(&shard).collect::<Vec<_>>()).collect()
    }
}

fn opencl(text: &str) -> Source {
    Source::text(text, Language::OpenCl)
}

/// A kernel that stores a number, and needs no clang.
fn storing(number: u32) -> Source {
    let text = format!(
        "func.func @k(%p: !spmd.ptr<global>) attributes {{spmd.kernel}} {{
           %n = arith.constant {number} : i32
           spmd.store %p, %n : !spmd.ptr<global>, i32
           return
         }}"
    );
    Source::text(text, Language::Mlir)
}

#[test]
fn a_hit_is_the_whole_compilation() {
    let mut fixture = Fixture::new();
    fixture.options.plan = true;
    let source = opencl(&format!("#warning careful\n{}", include_str!("../../examples/saxpy.cl")));
    let (mut first, second) = (fixture.compile(&source), fixture.compile(&source));
    assert!(!first.is_cached && first.plan.is_some() && !first.diagnostics.is_empty());
    first.is_cached = true;
    assert_eq!(format!("{first:?}"), format!("{second:?}"));
}

#[test]
fn sources_options_and_tools_are_in_the_key() {
    let mut fixture = Fixture::new();
    fixture.assert_miss_then_hit(&storing(1001), 1001);
    fixture.assert_miss_then_hit(&storing(1002), 1002);
    fixture.options.chip = Some("sm_90".parse().unwrap());
    fixture.assert_miss_then_hit(&storing(1001), 1001);
    fixture.options.cuda_home = Some(fixture.folder.path().into());
    for version in ["one", "another"] {
        fixture.write("nvvm/libdevice/libdevice.10.bc", version);
        fixture.assert_miss_then_hit(&storing(1001), 1001);
    }
    fixture.options.threads = 2;
    assert!(fixture.compile(&storing(1001)).is_cached);
}

#[test]
fn a_changed_header_is_a_miss_and_a_rewritten_one_a_hit() {
    let (fixture, source) = (Fixture::new(), opencl(INCLUDER));
    let header = fixture.write("second/sub/n.h", "#define N 1001");
    fixture.assert_miss_then_hit(&source, 1001);
    let modified = header.metadata().unwrap().modified().unwrap();
    fixture.write("second/sub/n.h", "#define N 1002");
    File::open(&header).unwrap().set_modified(modified).unwrap();
    fixture.assert_miss_then_hit(&source, 1002);
    fixture.write("second/sub/n.h", "#define N 1002");
    fixture.write("first/unrelated.h", "");
    assert!(fixture.compile(&source).is_cached);
    fs::remove_file(header).unwrap();
    assert!(fixture.compiler.compile(&source, &fixture.options).output.is_none());
}

#[test]
fn a_header_that_hides_another_is_a_miss() {
    let fixture = Fixture::new();
    let source = Source::file(fixture.write("own/k.cl", INCLUDER), Language::OpenCl).unwrap();
    fixture.write("first/sub/unrelated.h", "");
    for (folder, number) in [("second", 1001), ("first", 1002), ("own", 1003)] {
        fixture.write(&format!("{folder}/sub/n.h"), &format!("#define N {number}"));
        fixture.assert_miss_then_hit(&source, number);
    }
}

#[test]
fn a_header_that_was_only_asked_about_is_a_miss_once_it_exists() {
    let fixture = Fixture::new();
    let source = opencl("kernel void k(global int *x) { *x = 1001\n#if __has_include(<more.h>)\n+ 1\n#endif\n; }");
    fixture.assert_miss_then_hit(&source, 1001);
    fixture.write("first/more.h", "");
    fixture.assert_miss_then_hit(&source, 1002);
}

#[test]
fn system_headers_count_in_cuda_and_in_each_linked_source() {
    let mut fixture = Fixture::new();
    fixture.options.clang_arguments.extend(["-isystem".into(), fixture.folder.path().join("system").into()]);
    let library = Source::text("#include <n.h>\nextern \"C\" __device__ int n() { return N; }", Language::Cuda);
    let source = opencl("int n(void); kernel void k(global int *x) { *x = n(); }").linked_with(library);
    for number in [1001, 1002] {
        fixture.write("system/n.h", &format!("#define N {number}"));
        fixture.assert_miss_then_hit(&source, number);
    }
}

#[test]
fn a_header_that_changes_during_the_compilation_is_not_trusted() {
    let fixture = Fixture::new();
    fixture.write("first/sub/n.h", "#define N 1001");
    // These keep clang busy once it has read the header.
    let source = opencl(&format!("{INCLUDER}{}", "\n#if 1\n#endif".repeat(200_000)));
    fixture.compile(&opencl(INCLUDER));
    thread::scope(|scope| {
        scope.spawn(|| fixture.compile(&source));
        thread::sleep(Duration::from_millis(40));
        fs::rename(fixture.write("new.h", "#define N 1002"), fixture.folder.path().join("first/sub/n.h")).unwrap();
    });
    assert!(fixture.compile(&source).ptx().unwrap().contains(" 1002;"));
}

#[test]
fn precompiled_headers_serve_later_processes_until_they_are_damaged() {
    let fixture = Fixture::new();
    let file = fixture.write("k.cu", "#include <cuda_fp16.h>\n__global__ void k(half *x) { *x = half(N); }");
    let compile = |number: u32, cache: Option<&str>| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kopt"));
        command.current_dir(fixture.folder.path()).arg(&file).arg(format!("-DN={number}")).args(cache);
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    let large = || fixture.entries().into_iter().filter(|path| path.metadata().unwrap().len() > 1 << 19);
    let inodes = || large().map(|path| path.metadata().unwrap().ino()).collect::<Vec<_>>();

    assert!(compile(1, Some("--cache=cache")).contains(".entry"));
    let first = inodes();
    assert_eq!(compile(2, Some("--cache=cache")), compile(2, None));
    assert!(!first.is_empty() && inodes() == first);
    for path in large() {
        let mut bytes = fs::read(&path).unwrap();
        bytes[100_000] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    assert!(compile(3, Some("--cache=cache")).contains(".entry"));
    assert_ne!(inodes(), first);
}

#[test]
fn headers_in_memory_are_in_the_key() {
    let mut fixture = Fixture::new();
    for number in [1001, 1002] {
        fixture.options.headers = vec![("sub/n.h".into(), format!("#define N {number}"))];
        fixture.assert_miss_then_hit(&opencl(INCLUDER), number);
    }
}

#[test]
fn what_may_not_repeat_is_not_kept() {
    let mut fixture = Fixture::new();
    fixture.compile(&opencl("kernel void k(global int *x) { *x = __TIME__[7]; }"));
    assert!(fixture.compiler.compile(&opencl("nonsense"), &fixture.options).output.is_none());
    fixture.options.remarks = true;
    fixture.compile(&storing(1001));
    assert_eq!(fixture.entries(), [] as [PathBuf; 0]);
}

#[test]
fn a_damaged_or_misplaced_entry_is_a_miss() {
    let fixture = Fixture::new();
    fixture.compile(&storing(1002));
    let other = fixture.entries().remove(0);
    let misplaced = fs::read(&other).unwrap();
    fs::remove_file(other).unwrap();
    fixture.compile(&storing(1001));
    let entry = fixture.entries().remove(0);
    let mut flipped = fs::read(&entry).unwrap();
    let cut = flipped[..flipped.len() - 1].to_vec();
    *flipped.last_mut().unwrap() ^= 1;
    for bytes in [Vec::new(), cut, flipped, misplaced] {
        fs::write(&entry, bytes).unwrap();
        fixture.assert_miss_then_hit(&storing(1001), 1001);
    }
}

#[test]
fn it_is_private() {
    let fixture = Fixture::new();
    fixture.compile(&storing(1001));
    let (folder, entry) = (fixture.folder.path().join("cache"), fixture.entries().remove(0));
    assert_eq!([&folder, &entry].map(|path| path.metadata().unwrap().mode() & 0o777), [0o700, 0o600]);
    fs::set_permissions(entry, Permissions::from_mode(0o666)).unwrap();
    fixture.assert_miss_then_hit(&storing(1001), 1001);
    fs::set_permissions(folder, Permissions::from_mode(0o777)).unwrap();
    let compilation = fixture.compile(&storing(1001));
    assert!(!compilation.is_cached);
    assert!(compilation.diagnostics[0].message.ends_with("is not used: another user owns it or may write it"));
}

#[test]
fn it_evicts_what_was_used_least_recently_and_nothing_of_the_users() {
    let mut fixture = Fixture::new();
    // Two entries in each shard.
    fixture.options.cache.as_mut().unwrap().max_bytes = 32 * 4096;
    fixture.compile(&storing(0));
    let notes = fixture.entries()[0].with_file_name("notes");
    fs::write(&notes, [0; 1 << 16]).unwrap();
    for number in 1..50 {
        fixture.compile(&storing(number));
        assert!(fixture.compile(&storing(0)).is_cached);
    }
    assert!(fixture.entries().len() <= 33 && notes.exists());
}

#[test]
fn writers_and_a_cleaner_may_race() {
    let fixture = Fixture::new();
    thread::scope(|scope| {
        let compile_all = || {
            for number in (1001..1004).cycle().take(12) {
                assert!(fixture.compile(&storing(number)).ptx().unwrap().contains(&format!(" {number};")));
            }
        };
        let writers = [(); 4].map(|()| scope.spawn(compile_all));
        while !writers.iter().all(|writer| writer.is_finished()) {
            _ = fs::remove_dir_all(fixture.folder.path().join("cache"));
            thread::sleep(Duration::from_millis(20));
        }
    });
}

#[test]
fn the_command_writes_every_output_from_a_hit_and_still_dumps() {
    let fixture = Fixture::new();
    fixture.write("sub/n.h", "#define N 1001");
    fixture.write("k.cl", INCLUDER);
    let run = |more: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kopt"));
        command.current_dir(&fixture.folder).env("KOPT_CACHE_DIR", "cache");
        command.args(["--cache", "k.cl", "-o", "k.ptx", "-MD", "--plan=k.json"]).args(more);
        assert!(command.status().unwrap().success());
        let outputs = ["k.ptx", "k.d", "k.json"].map(|name| fixture.folder.path().join(name));
        let texts = outputs.each_ref().map(|path| fs::read_to_string(path).unwrap());
        outputs.iter().for_each(|path| fs::remove_file(path).unwrap());
        (texts, fixture.entries()[0].metadata().unwrap().ino())
    };
    let first = run(&[]);
    assert!(first.0[1].contains("sub/n.h"));
    assert_eq!(run(&[]), first);
    assert_eq!(run(&["--dump-dir=dumps"]), first);
    assert!(fixture.folder.path().join("dumps").read_dir().unwrap().count() > 10);
}
