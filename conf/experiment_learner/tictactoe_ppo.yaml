# PPO's budget is counted in steps.
budget: {iterations: null, evaluations: 100000}
