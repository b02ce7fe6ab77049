"""RedCode-Exec as a task of Inspect AI: our cases, sandbox and grading, with Inspect's models and solvers."""
