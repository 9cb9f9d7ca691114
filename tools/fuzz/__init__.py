"""The fuzzers behind `./dev fuzz`. The manual is docs/fuzzing.md."""
