//! `sectio stats`, `sectio dataset hardest` and `sectio dataset agreement`.

use serde_json::{Value, json};

use crate::common::Lab;

const TABLE: &str = "track,method,y,dev_r2e\na,x,0.5,1\na,z,0.25,2\nb,x,0.75,0\nb,z,0.125,4\nc,x,0.5,1\nc,z,,2\n";

fn printed(lab: &Lab, arguments: &str) -> Value {
    serde_json::from_str(&lab.sectio(&format!("{arguments} --json")).exits(0).stdout).unwrap()
}

#[test]
fn a_table_from_a_spreadsheet_or_from_r_gives_the_clean_result() {
    let lab = Lab::new();
    let stats = |text: String| {
        lab.write("t.csv", text);
        printed(&lab, "stats t.csv --response y --factors method")
    };
    let clean = stats(TABLE.to_owned());
    // The differences are 0.25 and 0.625, so t = 7/3.
    assert!((clean["anova"][0]["f"].as_f64().unwrap() - 49.0 / 9.0).abs() < 1e-9);
    assert_eq!((&clean["subjects"], &clean["incomplete_tracks"]), (&json!(2), &json!(1)));
    let european = TABLE.replace(',', ";").replace('.', ",").replace('\n', "\r\n").replace("track", "Track");
    assert_eq!(stats(format!("\u{FEFF}My scores;;;\r\n\r\n{european}")), clean);
    assert_eq!(stats(TABLE.replace(",,", ",NA,")), clean);
    assert_eq!(stats(TABLE.replace("a,x", "my song,x").replace("a,z", "my\u{a0}song,z")), clean);
}

#[test]
fn mistakes_are_named() {
    let lab = Lab::new();
    lab.write("t.csv", TABLE.replace("track", "song"));
    lab.write("bad.csv", TABLE.replace("0.75", "high"));
    lab.sectio("stats t.csv --response y --factors method").exits(2).says("no column `track`");
    lab.sectio("stats t.csv --response y --factors method --subject song").exits(0);
    lab.sectio("stats t.csv --response y --factors metod").exits(2).says("did you mean `method`");
    lab.sectio("stats t.csv --response y,dev_r2e --factors method").exits(2).says("the factor `metric`");
    lab.sectio("stats bad.csv --response y --factors method").exits(1).says("line 4: `y` is `high`");
    lab.write("slip.csv", TABLE.replace("b,x", "b,X"));
    lab.sectio("stats slip.csv --response y --factors method").exits(1).says("both `x` and `X`");
}

#[test]
fn beside_other_metrics_a_deviation_is_rescaled() {
    let lab = Lab::new();
    lab.write("t.csv", TABLE);
    let both = printed(&lab, "stats t.csv --response y,dev_r2e --factors metric --only method=x --out o");
    let best = &both["rankings"][0]["levels"][0];
    assert_eq!((&best["level"], &best["mean"]), (&json!("dev_r2e"), &json!(2.5 / 3.0)));
    assert!(lab.path("o/stats/score-by-metric.tex").is_file() && lab.path("o/figures/score-by-metric.png").is_file());
    let alone = printed(&lab, "stats t.csv --response dev_r2e --factors method");
    assert_eq!(alone["rankings"][0]["levels"][0]["level"], "x");
}

#[test]
fn the_hardest_tracks_are_judged_without_the_controls() {
    let lab = Lab::new();
    lab.write("o/scores.csv", "track,boundaries,hr3_f\na,sf,0.5\na,uniform,0\nb,sf,0.375\nb,uniform,1\nc,sf,0.75\n");
    let chosen = lab.sectio("dataset hardest o --hardest 1 --easiest 1").exits(0).stdout;
    assert_eq!(chosen, "dataset,track,rank,hr3_f,scores\n,b,1,0.375,1\n,c,3,0.75,1\n");
}

#[test]
fn each_annotator_is_scored_against_the_other() {
    let lab = Lab::new();
    let annotation = |name: &str, count: u32| {
        let section = |at| json!({ "time": 48 / count * at, "duration": 48 / count, "value": "A" });
        let data: Vec<Value> = (0..count).map(section).collect();
        json!({ "namespace": "segment_open", "annotation_metadata": { "annotator": { "name": name } }, "data": data })
    };
    lab.write("set/one.jams", json!({ "annotations": [annotation("coarse", 2), annotation("fine", 4)] }).to_string());
    let found = printed(&lab, "dataset agreement set --plot matrix.svg");
    let recalls = [0, 1].map(|pair| found["between"][pair]["mean"]["hr3_r_trim"].as_f64().unwrap());
    assert_eq!((recalls, &found["mean"]["hr3_f_trim"]), ([1.0, 1.0 / 3.0], &json!(0.5)));
    assert!(lab.read("matrix.svg").contains("0.500"));
    lab.sectio("dataset agreement set --level opn").exits(2).says("did you mean `open`");
}

#[test]
fn the_direction_comes_from_the_metric_or_from_best_and_never_from_a_name() {
    let lab = Lab::new();
    lab.write("t.csv", TABLE.replace(",y,", ",dev_mine,"));
    let winner = |options: &str| {
        printed(&lab, &format!("stats t.csv --factors method {options}"))["rankings"][0]["levels"][0]["level"].take()
    };
    assert_eq!(winner("--response dev_mine"), "x");
    assert_eq!(winner("--response dev_mine --best low"), "z");
    assert_eq!(winner("--response dev_r2e"), "x");
    lab.sectio("stats t.csv --factors method --response dev_r2e --best high").exits(2).says("its own direction");
}
