"""Refining a text: `ContextProgram`, its policy and its prompts."""
