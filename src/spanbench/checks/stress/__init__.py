"""The stress test, in its four steps: plan, solve, measure, and summarise."""
