use sectio_datasets::{Annotator, Dataset, read_annotations};
use serde_json::{Value, json};

use crate::{annotations, sections, shared_data};

/// An annotation of segments that last ten seconds.
fn annotation(namespace: &str, name: Option<&str>, labels: &[&str]) -> Value {
    let observation = |(index, label)| json!({ "time": index * 10, "duration": 10, "value": label });
    let data: Vec<Value> = labels.iter().enumerate().map(observation).collect();
    json!({ "namespace": namespace, "annotation_metadata": { "annotator": { "name": name } }, "data": data })
}

fn annotators(all: &[Value]) -> Vec<Annotator> {
    annotations(json!({ "annotations": all }).to_string()).unwrap().value.annotators
}

fn level_names(annotator: &Annotator) -> Vec<&str> {
    annotator.levels.iter().map(|level| &*level.name).collect()
}

#[test]
fn annotators_and_levels_do_not_depend_on_their_order() {
    let mut copy = annotation("multi_segment", Some("one"), &["", ""]);
    copy["data"][0]["value"] = json!({ "label": "A", "level": 0 });
    copy["data"][1]["value"] = json!({ "label": "a", "level": 1 });
    let mut all = vec![
        annotation("segment_salami_function", Some("two"), &["not in the vocabulary"]),
        annotation("segment_salami_lower", Some("one"), &["a", "b"]),
        annotation("segment_salami_function", Some("one"), &["verse"]),
        annotation("segment_salami_upper", Some("one"), &["A"]),
        json!({ "namespace": "pitch_contour", "data": { "time": vec![0.5; 1000], "value": "unread" } }),
        copy,
    ];
    let found = annotators(&all);
    assert_eq!(found.iter().map(level_names).collect::<Vec<_>>(), [vec!["upper", "lower"], vec!["function"]]);
    assert_eq!(found[0].hierarchy().unwrap().levels()[1].labels(), ["a", "b"]);
    assert_eq!(found[0].functions, Some(sections(&[0.0, 10.0], &["verse"])));
    assert_eq!(found[1].hierarchy(), None);
    all.reverse();
    assert_eq!(annotators(&all), found);
}

#[test]
fn nameless_annotations_and_namesakes_stay_apart() {
    let all = [None, None, Some("x"), Some("x")].map(|name| annotation("segment_open", name, &["A"]));
    let names: Vec<String> = annotators(&all).into_iter().map(|annotator| annotator.name).collect();
    assert_eq!(names, ["unnamed (1)", "unnamed (2)", "x (1)", "x (2)"]);
}

#[test]
fn msaf_estimates_are_named_by_their_configuration() {
    let estimate = |labels: &[&str], grouping: Option<&str>, framesync: bool| {
        let mut estimate = annotation("segment_open", None, labels);
        estimate["sandbox"] = json!({
            "boundaries_id": "sf", "labels_id": grouping, "feature": "pcp", "framesync": framesync,
            "timestamp": labels.len(), "norm": "BARE", "floor": "-BARE",
        });
        estimate
    };
    let all = [
        estimate(&["A", "@", "A"], None, false),
        estimate(&["@", "A"], None, true),
        estimate(&["a \" NaN"], Some("fmc2d"), false),
    ];
    let text = json!({ "annotations": all }).to_string().replace("\"BARE\"", "NaN").replace("\"-BARE\"", "-Infinity");
    let found = annotations(text).unwrap().value.annotators;
    let found: Vec<_> = found.iter().map(|each| (&*each.name, each.levels[0].segments.labels().join(""))).collect();
    let expected =
        [("sf on pcp (framesync=false)", "---"), ("sf on pcp (framesync=true)", "--"), ("sf+fmc2d on pcp", "a \" NaN")];
    assert_eq!(found, expected.map(|(name, labels)| (name, labels.to_owned())));
}

#[test]
fn dense_data_and_missing_labels_are_read() {
    let data = json!({ "time": [0, 5], "duration": [5, 5], "value": [7, null] });
    let found = annotators(&[json!({ "namespace": "segment_open", "data": data })]);
    assert_eq!(found[0].levels[0].segments, sections(&[0.0, 5.0, 10.0], &["7", "-"]));
}

#[test]
fn errors_name_the_place() {
    let with =
        |data: &str| format!("{{\"annotations\": [\n{{\"namespace\": \"segment_open\", \"data\": [\n{data}]}}]}}");
    let error = |text: String| annotations(text).unwrap_err().to_string();
    assert!(error(with(r#"{"time": "soon"}"#)).contains("song.txt, line 3: "));
    let overlap = with("{\"time\": 0, \"duration\": 9},\n{\"time\": 5, \"duration\": 9}");
    assert!(error(overlap).contains("song.txt, line 4: segment_open of unnamed, 5.000 s: "));
    assert!(error(with(&"[".repeat(100_000))).contains("cannot read the JSON"));
    assert!(error(with("")).contains("no sections"));
}

#[test]
#[ignore = "needs the shared data"]
fn every_real_annotation_loads() {
    let data = shared_data();
    let folders = data.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for folder in folders.filter(|folder| folder.join("references").is_dir()) {
        for track in Dataset::open(&folder).unwrap().tracks() {
            let found = read_annotations(track.reference().unwrap().unwrap()).unwrap().value.annotators;
            if folder.ends_with("spam") {
                assert_eq!(
                    found.iter().map(level_names).collect::<Vec<_>>(),
                    [["upper", "lower"]; 5],
                    "{}",
                    track.name
                );
            }
            count += 1;
        }
    }
    assert_ne!(count, 0);
    let estimates = read_annotations(data.join("native/msaf/estimations/Mindless_cut.jams")).unwrap().value.annotators;
    assert_eq!(estimates.len(), 8);
    assert_eq!(estimates.iter().filter(|each| each.levels[0].segments.is_labelled()).count(), 2);
}
