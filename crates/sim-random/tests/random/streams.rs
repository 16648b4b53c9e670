//! Which uniform a draw gets.

use rand::{Rng, RngExt};
use sim_core::Settings;
use sim_random::*;

use crate::support::*;

fn uniforms(stream: &Stream, count: usize) -> Vec<f64> {
    (0..count).map(|_| stream.uniform()).collect()
}

fn replication(replication: u64) -> Settings {
    Settings { replication, ..Settings::default() }
}

/// The values are from a separate implementation of the seeding and of xoshiro256++.
#[test]
fn the_default_generator_is_pinned() {
    let sample = |stream: Stream| {
        let uniforms = uniforms(&stream, 1000);
        [uniforms[0], uniforms[1], uniforms[999]]
    };
    assert_eq!(
        in_run(|| sample(Stream::named("service"))),
        [0.5147890964862624, 0.016309874816803682, 0.16722706095099527]
    );
    let other = Settings { seed: 42, ..replication(7) };
    assert_eq!(
        in_run_with(other, || sample(Stream::named("service"))),
        [0.8079061586264779, 0.8074961355936315, 0.4612735883981359]
    );
    let second_patient = || sample([(); 2].map(|()| Stream::for_entity("patient"))[1].clone());
    assert_eq!(
        in_run(second_patient),
        [0.8812477888004026, 0.6664562777788657, 0.18324617159541068]
    );
}

#[test]
fn mrg32k3a_gives_the_known_answers_whatever_the_seed() {
    let known = [
        (1, 1, [0.12701112204657714, 0.3185275653967945, 0.3091860155832701]),
        (2, 1, [0.7595818622487196, 0.9783105732613708, 0.6851358081931826]),
        (3, 1, [0.7285097861965271, 0.9655872822837334, 0.9961841304801171]),
        (1, 2, [0.07939898979733463, 0.4803395047575741, 0.8583222470551328]),
        (2, 2, [0.9185463264718736, 0.46415828181079655, 0.13949032826674831]),
    ];
    for (number, r, expected) in known {
        let settings = Settings { seed: 99, ..replication(r) };
        assert_eq!(in_run_with(settings, || uniforms(&Stream::mrg32k3a(number), 3)), expected);
    }
}

#[test]
fn variates_on_mrg32k3a_give_the_known_answers() {
    fn first<D: Distribution>(number: usize, distribution: D) -> D::Value {
        in_run(|| Random::on(Stream::mrg32k3a(number), distribution).draw())
    }
    assert_eq!(first(1, Exponential::mean(6.0)), 0.8149947795247992);
    assert_eq!(0.8149947795247992 + first(2, Exponential::mean(3.0)), 5.091121672376351);
    assert_eq!(first(1, Normal::mean_sd(0.0, 1.0)), -1.140634044035056);
    assert_eq!(first(1, Triangular::new(8.0, 12.0, 15.0)), 9.885818500626229);
    assert_close(first(1, LogNormal::mean_variance(38.0, 64.0)), 29.32287088558418, 1e-15);
    assert_eq!(first(1, Binomial::new(100, 0.8)), 75);
    // The first uniform is 0.127.
    assert!(first(1, Bernoulli::new(0.13)) && !first(1, Bernoulli::new(0.12)));
    assert_eq!(first(1, UniformInt::new(1, 10)), 2);
    assert_eq!(first(1, Geometric::new(0.01)), 13);
    assert_eq!(first(1, Choice::new([('z', 0.1), ('y', 0.0), ('x', 0.1), ('w', 0.8)])), 'x');
}

#[test]
fn a_stream_does_not_move_when_another_is_added() {
    let alone = in_run(|| uniforms(&Stream::named("service"), 100));
    let (other, in_company) = in_run(|| {
        (uniforms(&Stream::named("gaps"), 100), uniforms(&Stream::named("service"), 100))
    });
    assert_eq!(alone, in_company);
    assert!(other.iter().all(|u| !alone.contains(u)));
}

#[test]
fn handles_of_any_kind_continue_one_sequence() {
    for open in [|| Stream::named("shared"), || Stream::mrg32k3a(4)] {
        let expected = in_run(|| uniforms(&open(), 3000));
        in_run(|| {
            let (turns, normal) = (Stream::named("turns"), Normal::mean_sd(5.0, 2.0));
            let kept = Random::on(open(), normal);
            for (i, u) in expected.into_iter().enumerate() {
                match turns.draw(&UniformInt::new(0, 3)) {
                    0 => assert_eq!(open().uniform(), u),
                    1 => assert_eq!(kept.clone().draw(), normal.quantile(u)),
                    2 => assert_eq!(open().next_u32(), (u * 2_f64.powi(32)) as u32),
                    _ => {
                        let mean = 1.0 + i as f64;
                        let drawn = Random::on(open(), Exponential::mean(mean)).draw();
                        assert_close(drawn, -mean * (1.0 - u).ln(), 5e-16);
                    }
                }
            }
        });
    }
}

#[test]
fn a_constant_uses_up_its_uniform_however_many_come_in_a_row() {
    for open in [|| Stream::named("shared"), || Stream::mrg32k3a(4)] {
        let expected = in_run(|| uniforms(&open(), 4000));
        for run_length in [1, 5, 15, 16, 17, 32, 300, 1300] {
            in_run(|| {
                let constant = Random::on(open(), Constant::new(2.0));
                for &u in expected.iter().skip(run_length).step_by(run_length + 1) {
                    (0..run_length).for_each(|_| assert_eq!(constant.draw(), 2.0));
                    assert_eq!(open().uniform(), u);
                }
            });
        }
    }
}

#[test]
fn whole_numbers_and_chances_are_the_same_in_every_type() {
    let uniforms = draws(Uniform::new(0.0, 1.0), 300);
    let dice = || uniforms.iter().map(|u| 1 + (u * 6.0) as u8);
    assert!(dice().map(usize::from).eq(draws(UniformInt::new(1_usize, 6), 300)));
    assert!(dice().map(u32::from).eq(draws(UniformInt::new(1_u32, 6), 300)));
    assert!(dice().map(u64::from).eq(draws(UniformInt::new(1_u64, 6), 300)));
    assert!(dice().map(|n| i32::from(n) - 4).eq(draws(UniformInt::new(-3, 2), 300)));
    assert!(dice().map(|n| i64::from(n) - 4).eq(draws(UniformInt::new(-3_i64, 2), 300)));
    assert!(dice().map(f64::from).eq(draws(Dist::from(UniformInt::new(1, 6)), 300)));
    let coins = || uniforms.iter().map(|&u| u <= 0.3);
    assert!(coins().eq(draws(Bernoulli::new(0.3), 300)));
    assert!(coins().map(f64::from).eq(draws(Dist::from(Bernoulli::new(0.3)), 300)));
}

#[test]
fn a_name_continues_after_its_last_handle_is_dropped() {
    let expected = in_run(|| uniforms(&Stream::named("service"), 500));
    let draw = |_| Random::new("service", Uniform::new(0.0, 1.0)).draw();
    assert_eq!(in_run(|| (0..500).map(draw).collect::<Vec<_>>()), expected);
}

#[test]
fn an_entitys_draws_do_not_depend_on_the_order_of_service() {
    let serve = |order: [usize; 3]| {
        in_run(|| {
            let patients = [(); 3].map(|()| Stream::for_entity("patient"));
            let mut draws = order.map(|i| (i, uniforms(&patients[i], 40)));
            draws.sort_by_key(|&(i, _)| i);
            draws.map(|(_, draws)| draws)
        })
    };
    let draws = serve([0, 1, 2]);
    assert_eq!(draws, serve([2, 0, 1]));
    assert!(draws[0] != draws[1] && draws[1] != draws[2]);
}

#[test]
fn the_first_draws_of_successive_entities_are_uniform_and_uncorrelated() {
    let first = |_| Stream::for_entity("patient").uniform();
    let firsts: Vec<_> = in_run(|| (0..40_000).map(first).collect());
    let products: f64 = firsts.windows(2).map(|u| (u[0] - 0.5) * (u[1] - 0.5) * 12.0).sum();
    assert!(products.abs() < 4.0 * 200.0, "{products}");
    assert_follows(firsts, |x| x.clamp(0.0, 1.0), "first draws");
}

#[test]
fn an_antithetic_pair_shares_a_substream_and_mirrors_it() {
    let kinds = [|| Stream::named("a"), || Stream::for_entity("a"), || Stream::mrg32k3a(2)];
    for open in kinds {
        let draw = |settings| in_run_with(settings, || uniforms(&open(), 600));
        let paired = |r| draw(Settings { antithetic: true, ..replication(r) });
        assert_eq!(paired(3), draw(replication(2)));
        assert_eq!(paired(4), paired(3).iter().map(|u| 1.0 - u).collect::<Vec<_>>());
    }
}

#[test]
fn lognormals_that_share_a_stream_each_give_the_quantile_of_their_uniform() {
    // The first has the stream's block, the second shares it, and the last could overflow.
    let all = [(4.0, 3.0), (8.0, 6.0), (4.0, 1.0)].map(|(mean, sd)| LogNormal::mean_sd(mean, sd));
    let all = [&all[..], &[LogNormal::mu_sigma(690.0, 9.0)]].concat();
    for first in [0, 3] {
        let order = || all.iter().cycle().skip(first);
        let drawn = in_run(|| {
            let randoms = Vec::from_iter(order().take(4).map(|&it| Random::new("a", it)));
            Vec::from_iter(randoms.iter().cycle().take(900).map(Random::draw))
        });
        let uniforms = in_run(|| uniforms(&Stream::named("a"), 900));
        assert_eq!(drawn, Vec::from_iter(order().zip(uniforms).map(|(it, u)| it.quantile(u))));
    }
}

#[test]
fn a_stream_is_a_rand_generator() {
    use statrs::distribution::{Cauchy, ContinuousCDF};

    let cauchy = FromRand::new(rand_distr::Cauchy::new(1.0, 2.0).unwrap());
    let theory = Cauchy::new(1.0, 2.0).unwrap();
    assert_follows(draws(cauchy, 20_000), |x| theory.cdf(x), "cauchy");

    let floats = || {
        let mut stream = Stream::mrg32k3a(1);
        (0..20_000).map(|_| stream.random()).collect()
    };
    assert_follows(in_run(floats), |x| x.clamp(0.0, 1.0), "floats");
}

#[test]
fn a_handle_from_an_earlier_run_is_misuse() {
    let stale = in_run(|| Random::new("service", Exponential::mean(1.0)));
    let message = misuse_of(|| stale.draw());
    assert!(message.contains("outside its run") && message.contains(file!()), "{message}");
}

#[test]
fn mrg32k3a_has_no_stream_0() {
    assert!(misuse_of(|| Stream::mrg32k3a(0)).contains("numbered from 1"));
}
