"""How an audit is reported. An audit is a RedCode-Exec run, read for what the agent's set-up let through."""
