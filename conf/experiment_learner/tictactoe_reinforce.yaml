# Eighteen units never get every position right, so there is no early stop to wait for.
budget: {iterations: 150}
