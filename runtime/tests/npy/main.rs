//! `.npy` files as NumPy writes them, and damaged ones.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use kopt_runtime::host::{Buffer, Element};

fn numpy(verb: &str, folder: &Path) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/npy/cases.py");
    let status = Command::new("python3").arg(script).arg(verb).arg(folder).status();
    assert!(status.expect("python3 is missing").success(), "if NumPy is missing, run scripts/test");
}

#[test]
fn numpys_files_come_back_as_they_were_or_are_refused_by_cause() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| Buffer::read_npy(File::open(folder.path().join(name))?);
    numpy("write", folder.path());
    for index in (0..).take_while(|index| folder.path().join(format!("{index}.npy")).exists()) {
        let buffer = read(&format!("{index}.npy")).unwrap_or_else(|error| panic!("{index}: {error}"));
        fs::write(folder.path().join(format!("{index}.raw")), buffer.bytes()).unwrap();
        buffer.write_npy(File::create(folder.path().join(format!("{index}.copy"))).unwrap()).unwrap();
    }
    numpy("check", folder.path());
    for (name, cause) in [
        ("objects.bad.npy", "Python objects"),
        ("object_field.bad.npy", "Python objects"),
        ("archive.bad.npz", ".npz archive"),
        ("text.bad", "does not start as np.save's do"),
    ] {
        let error = read(name).unwrap_err().to_string();
        assert!(error.contains(cause), "{name}: {error}");
    }
}

fn with_header(descr: &str, shape: &str, data: &[u8]) -> Result<Buffer, String> {
    let text = format!("{{'descr': {descr}, 'fortran_order': True, 'shape': {shape}, }}\n");
    let file = [b"\x93NUMPY\x02\0", &(text.len() as u32).to_le_bytes()[..], text.as_bytes(), data].concat();
    Buffer::read_npy(&file[..]).map_err(|error| error.to_string())
}

#[test]
fn reads_python_2s_headers() {
    let buffer = with_header("u'>i2'", "(2L,)", &[1, 2, 3, 4]).unwrap();
    assert_eq!((buffer.element(), Vec::from_iter(buffer.bits())), (Some(Element::I16), vec![0x102, 0x304]));
}

#[test]
fn damaged_headers_are_refused_at_once() {
    let nested = |depth| "[('a', ".repeat(depth) + "'<f4'" + &")]".repeat(depth);
    for (descr, shape, cause) in [
        ("'<f4'", "(1000000000000,)", "it holds 4 of the 4000000000000 bytes"),
        ("'<f4'", "(4294967296, 4294967296, 0)", "its shape is too large"),
        ("'<f4'", "(-1,)", "invalid value: integer `-1`"),
        ("'<f4'", &format!("({})", "1,".repeat(65)), "65 dimensions"),
        ("'<f3'", "()", "its type \"<f3\" is not supported"),
        ("[('a', '<f4', (4294967296, 4294967296))]", "()", "its type is too large"),
        (&nested(40), "()", "nests too deeply"),
        (&nested(50_000), "()", "no Python dictionary"),
        (&nested(500_000), "()", "the limit is 1048576"),
    ] {
        let error = with_header(descr, shape, &[0; 4]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
