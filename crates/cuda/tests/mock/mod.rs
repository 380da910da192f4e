//! Builds the mock driver with the system's C++ compiler. The command line's tests use it too.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The folder that holds the mock as `libcuda.so`. It is built again when a source changes.
pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cuda");
    let mut hasher = DefaultHasher::new();
    for folder in ["kernels", "tests/mock"] {
        let files = sources.join(folder).read_dir().unwrap();
        files.for_each(|file| std::fs::read(file.unwrap().path()).unwrap().hash(&mut hasher));
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("cuda-{}", hasher.finish()));
    let (library, draft) = (folder.join("libcuda.so"), folder.join(std::process::id().to_string()));
    if !library.exists() {
        std::fs::create_dir_all(&folder).unwrap();
        // A fortified `longjmp` refuses to change stacks. A card faults on a misaligned vector.
        let flags = "-std=c++17 -O1 -march=native -shared -fPIC -Wl,-soname,libcuda.so -w \
                     -fno-strict-aliasing -U_FORTIFY_SOURCE -fsanitize=alignment \
                     -fsanitize-undefined-trap-on-error";
        let mut compiler = Command::new("c++");
        compiler.args(flags.split_whitespace()).arg(sources.join("tests/mock/driver.cpp"));
        assert!(compiler.arg("-o").arg(&draft).status().expect("a C++ compiler").success());
        std::fs::rename(draft, library).unwrap();
    }
    folder
});
