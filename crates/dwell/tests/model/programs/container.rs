use super::*;

const CAPACITY: usize = 9;

pub(super) async fn program(dice: Dice) -> Expected {
    let (mut level, mut area) = (dice.below(CAPACITY), 0.0);
    let tank = Container::new("tank", CAPACITY as f64, level as f64);
    let mut sides = [(); 2].map(|()| (Waits::new(), Line(Vec::new())));
    for step in 0..STEPS {
        let is_put = dice.below(2) == 0;
        let (waits, line) = &mut sides[usize::from(is_put)];
        let mut polled = None;
        match (dice.below(8), waits.any(&dice)) {
            (0 | 1, _) => {
                let (amount, priority) = (dice.below(CAPACITY), dice.priority());
                let wait = if is_put { tank.put(amount as f64) } else { tank.get(amount as f64) };
                polled = Some(waits.add(step, wait.priority(priority)));
                line.add(step, priority, amount);
                line.grant_from(if is_put { CAPACITY - level } else { level });
            }
            (2..=5, id) => polled = id,
            (6, Some(id)) => (waits.cancel(id), line.remove(id)).0,
            _ => {
                area += level as f64;
                delay(1.0).await;
            }
        }
        if let Some(id) = polled {
            let amount = line.take(id);
            assert_eq!(waits.poll(id).is_some(), amount.is_some());
            level = if is_put { level + amount.unwrap_or(0) } else { level - amount.unwrap_or(0) };
        }
        for ((waits, line), supply) in sides.iter_mut().zip([level, CAPACITY - level]) {
            line.grant_from(supply);
            assert_eq!((waits.woken(), tank.level()), (line.granted(), level as f64));
        }
    }
    let [(gets, _), (puts, _)] = sides;
    let level = vec![("tank.level.mean".into(), area)];
    [gets.finish("tank.getters"), puts.finish("tank.putters"), level].concat()
}
