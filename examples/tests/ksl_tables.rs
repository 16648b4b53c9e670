//! The tables of Manuel D. Rossetti's KSL book, to every printed digit.

#[test]
fn pharmacy() {
    let table = "
        pharmacist.busy.mean   0.5035 ± 0.0060
        system.length.mean     1.0060 ± 0.0271
        system.stay.mean       6.0001 ± 0.1441
        pharmacist.queue.mean  0.5025 ± 0.0222
        pharmacist.wait.mean   2.9961 ± 0.1235
        four_or_more.mean      0.5136 ± 0.0071
        pharmacist.wait.count  2513.4000 ± 17.6653
        system.stay.count      2513.2667 ± 17.6883";
    study!("pharmacy").assert_prints(table);

    // The text shows the same digits.
    let text = example!("pharmacy");
    for row in table.trim().lines() {
        let words: Vec<_> = row.split_whitespace().filter(|&word| word != "±").collect();
        let is_shown = |line: &str| line.split_whitespace().take(3).eq(words.iter().copied());
        assert!(text.lines().any(is_shown), "no `{row}` in:\n{text}");
    }
}

#[test]
fn pallets_in_ten_replications() {
    let outputs = study!("pallets");
    for (name, mean, half_width) in [
        ("workers.busy.mean", 1.917_470_926_736_793_8, 0.046_158_447_202_766_59),
        ("workers.queue.mean", 7.397_061_723_049_351, 2.182_005_240_486_73),
        ("workers.wait.mean", 44.659_670_863_871_71, 12.756_611_150_942_986),
        ("system.length.mean", 9.314_532_649_786_145, 2.209_192_502_442_492_8),
        ("system.stay.mean", 56.320_447_928_616_02, 12.742_871_337_228_127),
        ("finish", 489.208_300_130_210_94, 16.326_885_695_752_644),
        ("overtime", 0.6, 0.369_408_717_216_522),
        ("system.stay.count", 80.4, 2.505_451_818_805_461_5),
    ] {
        // The book prints every bit. Its sums round differently, and its Student's t is found by
        // bisection, to about nine digits.
        let found = outputs.get(name);
        assert!((found.0 / mean - 1.0).abs() < 1e-13, "{name}: {found:?}");
        assert!((found.1 / half_width - 1.0).abs() < 1e-8, "{name}: {found:?}");
    }
}

#[test]
fn pallets_in_149_replications() {
    study!("pallets", "--replications", "149").assert_prints(
        "workers.busy.mean   1.9197 ± 0.0101
         workers.queue.mean  7.3231 ± 0.4997
         workers.wait.mean   44.2002 ± 2.9565
         system.length.mean  9.2428 ± 0.5047
         system.stay.mean    55.8544 ± 2.9579
         finish              495.6675 ± 4.9841
         overtime            0.7114 ± 0.0736
         system.stay.count   81.5503 ± 0.6339",
    );
}

#[test]
fn tandem() {
    study!("tandem").assert_prints(
        "first.busy.mean     0.351 ± 0.002
         first.queue.mean    0.189 ± 0.005
         first.wait.mean     0.379 ± 0.008
         first.wait.count    7492.333 ± 32.526
         second.busy.mean    0.450 ± 0.003
         second.queue.mean   0.370 ± 0.008
         second.wait.mean    0.741 ± 0.014
         second.wait.count   7492.533 ± 32.356
         system.length.mean  1.360 ± 0.014
         system.stay.mean    2.723 ± 0.020",
    );
}

#[test]
fn stem_mixer() {
    study!("stem_mixer").assert_prints(
        "jhbunt.busy.mean     2.5232 ± 0.0195
         jhbunt.queue.mean    4.9783 ± 0.3648
         jhbunt.wait.mean     10.6658 ± 0.7411
         jhbunt.wait.count    154.4125 ± 1.0191
         malwart.busy.mean    1.3531 ± 0.0142
         malwart.queue.mean   1.3226 ± 0.1105
         malwart.wait.mean    2.7871 ± 0.2147
         malwart.wait.count   164.1375 ± 1.2031
         system.stay.mean     34.3985 ± 0.8019
         direct.stay.mean     22.3367 ± 0.8123
         wanderers.stay.mean  47.1614 ± 0.7897
         leavers.stay.mean    27.0096 ± 0.2321
         system.length.mean   16.9105 ± 0.4610",
    );
}

#[test]
fn clinic() {
    study!("clinic").assert_prints(
        "doctors.busy.mean   3.897 ± 0.129
         doctors.queue.mean  0.930 ± 0.232
         doctors.wait.mean   4.790 ± 1.078
         doctors.wait.count  94.733 ± 2.442
         nurse.busy.mean     0.421 ± 0.016
         nurse.queue.mean    0.154 ± 0.022
         nurse.wait.mean     0.889 ± 0.107
         nurse.wait.count    101.233 ± 3.791
         system.stay.mean    33.165 ± 1.445
         high.stay.mean      43.770 ± 0.851
         medium.stay.mean    31.470 ± 1.626
         low.stay.mean       17.188 ± 0.653
         reneged.mean        0.293 ± 0.075
         system.stay.count   90.633 ± 2.273
         doctors.abandoned   4.367 ± 1.325
         balked              0.000",
    );
}

#[test]
fn tie_dye_loses_no_wake_up() {
    // The makers' row is the book's. The rest is from an independent program on the same streams.
    study!("tie_dye").assert_prints(
        "makers.busy.mean            1.0100 ± 0.1425
         makers.queue.mean           1.3924 ± 0.4646
         makers.wait.mean            21.4801 ± 5.0255
         makers.wait.count           24.6667 ± 3.4923
         system.stay.mean            64.4833
         packer.paperwork.wait.mean  1.4015
         packer.packing.wait.mean    0.6401
         system.stay.count           6.7333",
    );
}
