//! `sectio report`, and the page that ends a run.

use std::fs;

use crate::common::Lab;

#[test]
fn the_report_is_made_again_without_the_dataset_or_the_cache() {
    let lab = Lab::with_dataset();
    lab.write_manifest("boundaries = [\"foote\", \"uniform\"]");
    lab.sectio("run m.toml --out o --cache cache").exits(0);
    let (files, page) = (lab.files("o"), lab.read("o/report.html"));
    assert!(lab.read("o/figures/timeline-hardest-1.svg").contains("reference: unnamed"));

    ["set", "cache", "o/figures"].iter().for_each(|folder| fs::remove_dir_all(lab.path(folder)).unwrap());
    fs::remove_file(lab.path("o/report.html")).unwrap();
    lab.sectio("report o --jobs 1").exits(0);
    assert_eq!((lab.files("o"), lab.read("o/report.html")), (files, page));
}

#[test]
fn a_run_in_which_everything_failed_has_a_page_that_says_why() {
    let lab = Lab::new();
    lab.write("set/audio/one.wav", "no sound");
    lab.write("set/references/one.lab", "0 16 A\n");
    lab.write_manifest("boundaries = [\"foote\"]");
    lab.sectio("run m.toml --out o").exits(1);
    lab.sectio("report o").exits(0);
    let page = lab.read("o/report.html");
    assert!(page.contains("Nothing was scored") && page.contains("one.wav"));
}

#[test]
fn a_thousand_cells_are_capped_and_names_stay_text() {
    let lab = Lab::new();
    let mut scores = "dataset,track,annotator,level,feature,sync,boundaries,grouping,cell,hr3_f\n".to_owned();
    for (track, cell) in (0..4).flat_map(|track| (0..1000).map(move |cell| (track, cell))) {
        let score = f64::from((track + 3) * (cell + 7) % 101) / 101.0;
        scores += &format!("d,<b>|{track},a,open,pcp,beat,m{cell},none,m{cell},{score}\n");
    }
    lab.write("o/scores.csv", scores);
    lab.write("o/report.html", "mine");
    lab.sectio("report o").exits(2).says("may not be sectio's");
    fs::remove_file(lab.path("o/report.html")).unwrap();
    lab.sectio("report o").exits(0);

    assert_eq!(lab.table("o/stats/hr3_f-by-boundaries-pairs-of-boundaries.csv").len(), 190);
    let pairs = lab.read("o/stats/hr3_f-by-boundaries-pairs-of-boundaries.md");
    assert!(pairs.contains("a − b") && !pairs.contains("difference |"), "{pairs}");
    let page = lab.read("o/report.html");
    assert!(page.contains("Only 20 of the 1000 levels are shown") && !page.contains("is left out"));
    assert!(page.contains("&lt;b&gt;|0") && lab.read("o/stats/hardest.md").contains(r"\<b\>\|0"));
}
