"""Policies: what a rover has learned, as values, as text and inside a brain."""

from trundle.policy.model import Policy, Rule
from trundle.policy.text import load_policy, policy_text, save_policy
from trundle_core.settings import Learning

__all__ = ["Learning", "Policy", "Rule", "load_policy", "policy_text", "save_policy"]
