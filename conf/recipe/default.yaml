# @package _global_
# Every aid that has earned its place. docs/benchmarks.md has their measured gains.
recipe: default
