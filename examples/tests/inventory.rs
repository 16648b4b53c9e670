//! The (r, Q) inventory, whose exact figures follow from a position that is uniform on r + 1 to
//! r + q and a Poisson demand in the lead time.

use serde_json::{Value, json};

#[test]
fn the_search_finds_the_cheapest_policy_that_fills_enough() {
    let results = example!("inventory", "--until=650", "--budget=800", "--format=json");
    let found = &serde_json::from_str::<Value>(&results).unwrap()["found"];
    assert_eq!(found["parameters"], json!({"r": 3, "q": 4}));
    for (estimate, exact) in
        [(&found["goal"], 4.61691), (&found["requirements"]["filled.mean"], 0.96048)]
    {
        let [mean, half_width] = ["mean", "half_width"].map(|it| estimate[it].as_f64().unwrap());
        assert!((mean - exact).abs() < 1.8 * half_width, "{estimate} is not {exact}");
    }
}
