"""Which 5 of 1,000 machines to repair now, by their Whittle indices."""

import numpy as np

import nonvol

machines, states = 1000, 6
random = np.random.default_rng(0)

# Left alone, a machine slips to its next worse state with its own chance. A repair makes it new.
slips = random.uniform(0.05, 0.5, size=(machines, 1, 1))
worse = np.eye(states)[np.minimum(np.arange(states) + 1, states - 1)]
P0 = (1 - slips) * np.eye(states) + slips * worse
P1 = np.broadcast_to(np.eye(states)[0], P0.shape)
R0 = np.broadcast_to(np.linspace(1, 0, states), (machines, states))
R1 = np.zeros_like(R0)

indices = nonvol.whittle_indices(P0, P1, R0, R1, discount=0.95)
now = random.integers(states, size=machines)
print("Repair", np.argsort(-indices[np.arange(machines), now])[:5])
