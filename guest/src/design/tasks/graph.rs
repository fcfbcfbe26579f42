//! A dependency graph over the numbers from 0.

use std::collections::BTreeSet;

/// For each node, the nodes that it depends on.
pub struct Graph(pub Vec<Vec<usize>>);

impl Graph {
    /// Each node after its dependencies, the lowest first where there is a choice.
    /// The error is a cycle, which ends with the node that it starts with.
    pub fn order(&self) -> Result<Vec<usize>, Vec<usize>> {
        let mut waiting: Vec<_> = self.0.iter().map(Vec::len).collect();
        let mut dependents = vec![Vec::new(); self.0.len()];
        for (node, dependencies) in self.0.iter().enumerate() {
            dependencies.iter().for_each(|dependency| dependents[*dependency].push(node));
        }
        let mut ready: BTreeSet<_> = (0..self.0.len()).filter(|node| waiting[*node] == 0).collect();
        let mut order = Vec::new();
        while let Some(node) = ready.pop_first() {
            order.push(node);
            for &dependent in &dependents[node] {
                waiting[dependent] -= 1;
                ready.extend((waiting[dependent] == 0).then_some(dependent));
            }
        }
        waiting.iter().position(|count| *count > 0).map_or(Ok(order), |stuck| Err(self.cycle_from(stuck, &waiting)))
    }

    /// A node that still waits has a dependency that waits too, so following those must come round.
    fn cycle_from(&self, mut node: usize, waiting: &[usize]) -> Vec<usize> {
        let (mut path, mut place) = (Vec::new(), vec![None; self.0.len()]);
        loop {
            path.push(node);
            if let Some(start) = place[node].replace(path.len() - 1) {
                return path.split_off(start);
            }
            node = self.0[node].iter().copied().find(|next| waiting[*next] > 0).unwrap_or(node);
        }
    }

    /// For each node, whether this one depends on it, directly or not.
    pub fn upstream_of(&self, node: usize) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; self.0.len()], vec![node]);
        while let Some(node) = pending.pop() {
            pending.extend(self.0[node].iter().filter(|next| !std::mem::replace(&mut reached[**next], true)));
        }
        reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_graph_has_a_valid_order_or_a_real_cycle() {
        for seed in 0..1000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let size = random.usize(1..8);
            let graph = Graph((0..size).map(|_| (0..size).filter(|_| random.u8(..7) == 0).collect()).collect());
            match graph.order() {
                Ok(order) => {
                    let place = |node| order.iter().position(|other| *other == node).unwrap();
                    assert!(
                        (0..size).all(|node| graph.0[node].iter().all(|dependency| place(*dependency) < place(node)))
                    );
                }
                Err(cycle) => {
                    assert!(cycle.len() > 1 && cycle.first() == cycle.last() && graph.upstream_of(cycle[0])[cycle[0]]);
                    assert!(cycle.windows(2).all(|pair| graph.0[pair[0]].contains(&pair[1])), "seed {seed}");
                }
            }
        }
    }
}
