"""Policies: what a rover has learned, as values, as text and inside a brain."""

from trundle.policy.model import Learning, Policy, Rule
from trundle.policy.text import load_policy, policy_text, save_policy

__all__ = ["Learning", "Policy", "Rule", "load_policy", "policy_text", "save_policy"]
