//! A mistake in a manifest is found before any work, and the message gives the line and the way out.

use crate::common::Lab;

const MANIFEST: &str = r#"name = "trial"

[[datasets]]
path = "set"

[grid]
features = ["pcp"]
boundaries = [
    "sf",
    { id = "foote", kernel = [32, 64] },
]

[[analyses]]
response = "hr3_f"
factors = ["boundaries.kernel"]
"#;

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("set/references/one.lab", "0 10 A\n");
    lab
}

#[test]
fn each_mistake_is_named_with_its_line() {
    let lab = lab();
    lab.write("m.toml", MANIFEST);
    lab.sectio("run m.toml --dry-run").exits(0);
    let huge_sweep = format!("kernel = {0:?}, distance = {0:?}, threshold = {0:?}", Vec::from_iter(2..100));
    for (right, wrong, line, hint) in [
        ("name =", "nmae =", 1, "did you mean `name`?"),
        ("name = \"trial\"", "seed = -1", 1, "`seed`"),
        ("name = \"trial\"", "version = 2", 1, "upgrade"),
        ("\"set\"", "\"sett\"", 4, "sett"),
        ("\"set\"", "\"${SECTIO_UNSET}/set\"", 4, "`SECTIO_UNSET` is not set"),
        ("\"set\"", "\"C:\\Users\\set\"", 4, "single quotes"),
        ("path = \"set\"", "builtin = \"dmeo\"", 4, "did you mean `demo`?"),
        ("\"set\"", "\"set\"\nsplit = \"test\"", 5, "splits.csv"),
        ("\"set\"", "\"set\"\ninput = \"mid\"", 5, "did you mean `midi`?"),
        ("features =", "feature =", 7, "did you mean `features`?"),
        ("[\"pcp\"]", "[\"mffc\"]", 7, "did you mean `mfcc`?"),
        ("[\"pcp\"]", "[]", 7, "empty"),
        ("\"sf\"", "\"sclustr\"", 9, "did you mean `scluster`?"),
        ("kernel =", "kernal =", 10, "did you mean `kernel`?"),
        ("[32, 64]", "[32, 0]", 10, "`kernel` is 0, but must be"),
        ("[32, 64]", "\"wide\"", 10, "`kernel` cannot be"),
        ("[32, 64]", "nan", 10, "finite"),
        ("kernel = [32, 64]", &huge_sweep, 10, "the limit is 100000"),
        ("\"hr3_f\"", "\"hr3f\"", 14, "did you mean `hr3_f`?"),
        ("boundaries.kernel", "boundaries.kernal", 15, "did you mean `boundaries.kernel`?"),
    ] {
        lab.write("m.toml", MANIFEST.replacen(right, wrong, 1));
        lab.sectio("run m.toml").exits(2).says(&format!("m.toml, line {line}:")).says(hint);
        assert!(!lab.path("out").exists());
    }
}

#[test]
fn paths_are_relative_to_the_manifest_and_take_variables() {
    let lab = lab();
    lab.write(
        "deep/m.toml",
        format!("\u{feff}{}", MANIFEST.replace("\"set\"", "\"../${CORPUS}\"").replace('\n', "\r\n")),
    );
    let output = lab.command("run deep/m.toml --dry-run").env("CORPUS", "set").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("set: 1 tracks"));
}

#[test]
fn the_manifests_of_the_2016_paper_are_valid() {
    let lab = lab();
    for name in ["beatles-tut", "isophonics", "salami", "sargon", "spam"] {
        lab.write(&format!("{name}/references/one.lab"), "0 10 A\n");
    }
    for experiment in ["features", "algorithms", "metrics", "datasets", "annotators"] {
        let manifest = format!("{}/experiments/nieto-bello-2016/{experiment}.toml", env!("CARGO_MANIFEST_DIR"));
        let mut command = lab.command("run --dry-run");
        let output =
            command.arg(manifest).env("DATASET", lab.path("set")).env("DATASETS", lab.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
