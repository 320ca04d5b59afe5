//! Reviewing the blocks of a pull request, and carrying them out after the merge.
