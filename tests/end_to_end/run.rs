//! `sectio run`, from manifest to results folder.

use crate::common::Lab;

const RUN: &str = "run m.toml --out out --cache cache";

#[test]
fn the_quick_start_ends_in_tables_statistics_and_figures() {
    let lab = Lab::new();
    lab.write("m.toml", include_str!("../../experiments/quickstart.toml"));
    lab.sectio("run m.toml").exits(0);
    assert!(lab.table("out/quickstart/failures.csv").is_empty());
    assert_eq!(lab.files("out/quickstart/estimations").len(), 12);
    for (folder, extension) in [("stats", "csv"), ("figures", "svg"), ("figures", "png")] {
        assert!(
            lab.files(&format!("out/quickstart/{folder}")).iter().any(|file| file.extension().unwrap() == extension)
        );
    }
    let summary = lab.table("out/quickstart/summary.csv");
    let mean = |method: &str| {
        let cells: Vec<f64> = summary
            .iter()
            .filter(|row| row["boundaries"] == method)
            .map(|row| row["hr05_f_trim"].parse().unwrap())
            .collect();
        cells.iter().sum::<f64>() / cells.len() as f64
    };
    for method in ["foote", "sf", "scluster", "cbm"] {
        assert!(mean(method) > mean("uniform") && mean(method) < 0.95, "{method}: {}", mean(method));
    }
}

#[test]
fn a_sweep_gives_one_sorted_row_for_each_track_and_cell() {
    let lab = Lab::with_dataset();
    lab.write_manifest(
        r#"features = ["pcp", "tonnetz"]
           boundaries = ["reference", { id = "foote", kernel = [32, 48], median = 11 }]
           grouping = ["none", "fmc2d"]"#,
    );
    lab.sectio(RUN).exits(0);
    let header =
        "dataset,track,annotator,level,feature,sync,boundaries,grouping,cell,beats,label,boundaries.kernel,hr05_p,";
    assert!(lab.read("out/scores.csv").starts_with(header));
    let rows = lab.table("out/scores.csv");
    // Two kernels × two features × two groupings; `reference` with `fmc2d` for each feature, and once with `none`.
    assert_eq!(rows.len(), 3 * (8 + 2 + 1));
    assert!(rows.is_sorted_by_key(|row| (&row["track"], &row["feature"], &row["boundaries"])));
    for row in &rows {
        assert_eq!(row["hr05_f_trim"], "1", "{row:?}");
        assert_eq!(row["pairwise_f"].is_empty(), row["grouping"] == "none");
        assert_eq!(row["boundaries.kernel"].is_empty(), row["boundaries"] == "reference");
        assert_eq!(row["feature"] == "own", row["boundaries"] == "reference" && row["grouping"] == "none");
        assert_eq!(row["bar0_f"], "", "estimated bars must not be scored against");
    }
}

#[test]
fn scores_do_not_depend_on_jobs_or_on_the_state_of_the_cache() {
    let lab = Lab::with_dataset();
    lab.write_manifest("boundaries = [\"sf\", \"scluster\", \"cbm\"]\ngrouping = [\"fmc2d\", \"scluster\"]");
    let dataset = lab.files("set");
    lab.sectio("run m.toml --out cold --cache cache --jobs 1").exits(0);
    lab.sectio("run m.toml --out warm --cache cache --jobs 2").exits(0);
    lab.sectio("run m.toml --out threads --cache other --jobs 6").exits(0);
    lab.files("cache").iter().step_by(2).for_each(|entry| std::fs::write(entry, "damaged").unwrap());
    lab.sectio("run m.toml --out mended --cache cache").exits(0);
    for out in ["warm", "threads", "mended"] {
        assert_eq!(lab.read(&format!("{out}/scores.csv")), lab.read("cold/scores.csv"));
    }
    assert_eq!(lab.files("set"), dataset);
}

#[test]
fn a_file_replaced_under_its_name_is_analysed_again() {
    let lab = Lab::with_dataset();
    lab.write_manifest("boundaries = [\"foote\"]");
    lab.sectio(RUN).exits(0);
    lab.write_song("set/audio/one.wav", 0, &[24, 24]);
    lab.sectio(RUN).exits(0);
    let hits: Vec<String> = lab.table("out/scores.csv").iter().map(|row| row["hr3_tp"].clone()).collect();
    assert_eq!(hits, ["0", "2", "2"]);
}

#[test]
fn a_bad_track_fails_alone_with_its_cause() {
    let lab = Lab::with_dataset();
    lab.write("set/audio/two.wav", "not audio");
    lab.write("set/references/three.lab", "0 100 A\n100 200 B\n");
    lab.write("set/references/unheard.lab", "0 10 A\n");
    lab.write_manifest("features = [\"pcp\", \"pianoroll\"]\nboundaries = [\"foote\"]");
    lab.sectio(RUN).exits(1).says("two.wav");
    assert_eq!(lab.table("out/scores.csv").len(), 1);
    let failures = lab.table("out/failures.csv");
    for (track, status, reason) in [
        ("one", "skipped", "`pianoroll` cannot be had from audio"),
        ("two", "failed", "two.wav"),
        ("three", "failed", "200.0 s but the music 48.0 s"),
        ("unheard", "skipped", "no audio"),
    ] {
        let row = failures.iter().find(|row| row["track"] == track).unwrap();
        assert!(row["status"] == status && row["reason"].contains(reason), "{row:?}");
    }
}

#[test]
fn a_dry_run_lists_the_cells_and_writes_nothing() {
    let lab = Lab::with_dataset();
    lab.write_manifest("sync = [\"beat\", \"bar\"]\nboundaries = [{ id = \"foote\", kernel = [16, 32] }, \"uniform\"]");
    let before = lab.files("");
    let plan = lab.sectio("run m.toml --dry-run").exits(0).stdout;
    assert!(plan.contains("3 tracks × 5 cells") && plan.contains("pcp/bar/foote(kernel=16)/none"), "{plan}");
    assert_eq!(lab.files(""), before);
}

#[test]
fn only_this_experiments_own_results_are_replaced() {
    let lab = Lab::with_dataset();
    lab.write_manifest("boundaries = [\"uniform\"]");
    lab.write("theirs/scores.csv", "precious");
    lab.sectio("run m.toml --out theirs").exits(2).says("did not write");
    assert_eq!(lab.read("theirs/scores.csv"), "precious");

    lab.sectio(RUN).exits(0);
    lab.write("copy.toml", lab.read("m.toml").replace("uniform", "foote"));
    lab.sectio("run copy.toml --out out").exits(2).says("another experiment");

    lab.write("out/estimations/set/mine.txt", "precious");
    lab.write("m.toml", lab.read("m.toml").replace("path = \"set\"", "path = \"set\"\nlimit = 1"));
    lab.sectio(RUN).exits(0);
    assert_eq!(
        lab.files("out/estimations"),
        ["mine.txt", "one.jams"].map(|name| lab.path("out/estimations/set").join(name))
    );
}

#[test]
fn names_stay_text_in_tables_and_paths() {
    let lab = Lab::with_dataset();
    for (folder, extension) in [("audio", "wav"), ("references", "lab")] {
        std::fs::rename(
            lab.path(&format!("set/{folder}/one.{extension}")),
            lab.path(&format!("set/{folder}/=1+1,\"b\".{extension}")),
        )
        .unwrap();
    }
    lab.write("m.toml", "[[datasets]]\nname = \"../../x\"\npath = \"set\"\n[grid]\nboundaries = \"uniform\"");
    lab.sectio(RUN).exits(0);
    assert_eq!(lab.table("out/scores.csv")[0]["track"], "'=1+1,\"b\"");
    assert_eq!(lab.files("out/estimations").len(), 3);
    assert!(!lab.path("x").exists());
}
