//! The page on a phone, on paper and with no scripts, and the shapes that its charts draw.

use serde_json::{Value, json};

use crate::chromium::Tab;
use crate::{assert_sound, study};

/// A sweep of two lines with a requirement, which has nearly every section.
const WIDE: [&str; 9] = [
    "--sweep=machines=1,2",
    "--sweep=gap=1..=2:0.25",
    "--set=has_shifts=true",
    "--set=carts=2",
    "--minimize=factory.stay.mean",
    "--require=press 1.wait.mean<=1",
    "--starts=2027-01-04",
    "--until=5d",
    "--replications=3",
];

/// The height on the screen of the smallest text in any chart, in pixels.
const SMALLEST_TEXT: &str = "Math.min(...all('[data-chart] svg text').filter(it => it.checkVisibility())
    .map(it => parseFloat(getComputedStyle(it).fontSize) * Math.hypot(it.getScreenCTM().a, it.getScreenCTM().b)))";

/// The text that reaches beyond the page's width or its cell's. A diagram scrolls within its box.
const CUT_OFF: &str = "all('main :is(td, th, td *, .value, .value *, .name, h3, p, svg, svg text)')
    .filter(it => it.checkVisibility() && !it.closest(matchMedia('print').matches ? 'a' : '.diagram'))
    .filter(it => {
        const [own, cell] = [it, it.parentElement.closest('td, th') ?? document.body].map(it => it.getBoundingClientRect());
        return own.width > 0 && (own.left < cell.left - 1 || own.right > cell.right + 1);
    }).map(it => it.textContent.slice(-60))";

fn set_width(tab: &mut Tab, width: u32) {
    let metrics = json!({ "width": width, "height": 844, "deviceScaleFactor": 1, "mobile": true });
    tab.call("Emulation.setDeviceMetricsOverride", metrics);
    tab.wait_for(&format!(
        "innerWidth === {width} && withWidths().every(([it, width]) => it.drawnWidth === width)"
    ));
}

#[test]
fn at_390_pixels_nothing_is_cut_off_and_no_text_is_small() {
    let tab = &mut study(&[&WIDE[..], &["--by=hour-of-day"]].concat()).tab;
    set_width(tab, 390);
    assert_sound(tab);
    assert_eq!(tab.value("document.documentElement.scrollWidth"), 390);
    assert_eq!(tab.value(CUT_OFF), json!([]));
    assert!(tab.value(SMALLEST_TEXT).as_f64().unwrap() >= 10.0);
    // The check can fail: a table that keeps its columns does not fit.
    tab.value("all('.outputs')[0].style.minWidth = '600px'");
    assert_ne!(tab.value(CUT_OFF), json!([]));
}

#[test]
fn on_a4_nothing_is_cut_off_and_no_text_is_small() {
    let tab = &mut study(&WIDE).tab;
    assert!(
        tab.call("Page.printToPDF", json!({ "paperWidth": 8.27, "paperHeight": 11.7 }))["data"]
            .is_string()
    );
    // A4 less its margins is 182 mm, or 688 px. The charts are drawn while the window is still wide.
    tab.value("dispatchEvent(new Event('beforeprint'))");
    tab.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    assert_eq!(tab.value("Math.round(document.body.getBoundingClientRect().width)"), 688);
    assert_eq!(tab.value("all('.outputs thead th').length"), 5);
    assert_eq!(tab.value(CUT_OFF), json!([]));
    assert_eq!(tab.value("all('.view:not([hidden]) > .place [data-chart]:empty').length"), 0);
    assert!(tab.value(SMALLEST_TEXT).as_f64().unwrap() >= 9.0);
    assert_eq!(tab.faults(), [""; 0]);
}

#[test]
fn with_no_scripts_each_figure_is_under_its_own_scenario_and_nothing_can_be_chosen() {
    let tab = &mut study(&WIDE).tab;
    let shown =
        "all('.number, .row .value').filter(it => it.checkVisibility()).map(it => it.textContent)";
    let with_scripts = tab.value(shown);
    tab.call("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
    tab.call("Page.reload", json!({}));
    tab.wait_for("document.readyState === 'complete' && typeof d3 === 'undefined'");
    assert_eq!(tab.value(shown), with_scripts);
    assert_eq!(
        tab.value("all('select, button, input, [data-chart]').some(it => it.checkVisibility())"),
        false
    );
    let whose = "[...new Set(all('.view .number').filter(it => it.checkVisibility())
        .map(it => it.dataset.scenario + ' ' + it.closest('.view').querySelector('.whose b').textContent))]";
    assert_eq!(tab.value(whose), json!(["0 machines=1, gap=1"]));
}

#[test]
fn each_line_has_a_band_of_its_own_that_goes_out_and_back_and_stays_above_zero() {
    let tab = &mut study(&WIDE).tab;
    let corners = "all('#requirements .band path').map(it => it.getAttribute('d').match(/[-\\d.]+,[-\\d.]+/g).map(it => it.split(',').map(Number)))";
    let bands: Vec<Vec<[f64; 2]>> = serde_json::from_value(tab.value(corners)).unwrap();
    assert_eq!(bands.len(), 2);
    for band in bands {
        let (upper, lower) = band.split_at(5);
        assert!(lower.len() == 5 && upper.is_sorted_by(|a, b| a[0] < b[0]), "{band:?}");
        assert!(
            upper.iter().zip(lower.iter().rev()).all(|(a, b)| a[0] == b[0] && a[1] <= b[1]),
            "{band:?}"
        );
    }
    assert_sound(tab);
    let lowest = "Math.min(...all('[data-chart] svg').filter(it => it.scale).map(it => it.scale('y').domain[0]))";
    assert_eq!(tab.value(lowest), 0);
}

/// Moves the mouse to the middle of an element, and clicks there.
fn click(tab: &mut Tab, selector: &str) {
    let middle = format!(
        "const it = all({selector:?})[0]; it.scrollIntoView({{ block: 'center' }});
         const box = it.getBoundingClientRect(); ({{ x: box.x + box.width / 2, y: box.y + box.height / 2 }})"
    );
    let at: Value = tab.value(&middle);
    for (kind, button) in
        [("mouseMoved", "none"), ("mousePressed", "left"), ("mouseReleased", "left")]
    {
        let event =
            json!({ "type": kind, "x": at["x"], "y": at["y"], "button": button, "clickCount": 1 });
        tab.call("Input.dispatchMouseEvent", event);
    }
}

#[test]
fn a_value_can_be_read_off_a_chart_and_its_time_carries_to_the_replay() {
    let tab = &mut study(&["--starts=2027-01-04", "--until=8h", "--replications=3"]).tab;
    click(tab, "[data-chart=level] svg");
    tab.wait_for("/from Mon 4 Jan 2027 0[34]:\\d\\d.*in use: [\\d.]+.*capacity: 1/s.test(all('[data-chart=level] [aria-label=tip]')[0].textContent)");
    assert_eq!(tab.value("/^Mon 4 Jan 2027 0[34]:/.test(all('.player output')[0].value)"), true);
    assert_eq!(tab.value("all('.moment').every(it => !it.hasAttribute('display'))"), true);
}

#[test]
fn a_cart_is_where_its_journey_has_brought_it() {
    let tab = &mut study(&["--set=carts=1", "--replications=1", "--warm-up=0", "--until=200"]).tab;
    assert_eq!(tab.value("all('.map .count').map(it => it.textContent)"), json!(["line", "dock"]));
    // The way takes 1 minute, so a quarter of a minute after the cart sets out it is a quarter along.
    let share = "const [, legs] = JSON.parse(all('[data-chart=map]')[0].dataset.json).movers[0];
        chooseTime(legs.find(leg => leg[6] && leg[2] !== leg[3])[0] / 1e6 * 200 + 0.25);
        const [from, to] = all('.stop').map(it => it.cx.baseVal.value), cart = all('.mover')[0];
        [Math.round(100 * (cart.x.baseVal.value + 6 - from) / (to - from)), cart.getAttribute('fill') !== 'white']";
    assert_eq!(tab.value(share), json!([25, true]));
    assert_sound(tab);
}
