use crate::row;

#[test]
fn the_log_is_in_model_time_and_inside_each_process() {
    let output = example!("tracing");
    let log: Vec<_> = output.lines().filter(|line| line.contains("INFO")).collect();
    let time = |line: &&str| line.split_whitespace().next().unwrap().parse::<f64>().unwrap();
    let times: Vec<_> = log.iter().map(time).collect();
    assert!(times.is_sorted() && times[0] > 0.0 && times[times.len() - 1] <= 6.0, "{output}");
    assert!(log.iter().all(|line| line.contains("process{")), "{output}");
    // The first customer finds the bank empty, and so is served at the instant of arrival.
    assert!(log[0].ends_with("arrives to find 0 waiting") && log[1].ends_with("is served"));
    assert_eq!(times[0], times[1]);
}

#[test]
fn a_layer_finds_the_longest_wait_of_the_report() {
    let output = example!("tracing");
    let found = row(&output, "longest wait by the layer:")[0];
    assert!(found > 0.0);
    assert_eq!([found], *row(&output, "longest wait in the report:"));
}
