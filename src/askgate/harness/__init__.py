"""Runs a real agent on a skill, answers its gates, and checks what happened."""
