# Every aid that has earned its place. docs/results.md has their measured gains.
