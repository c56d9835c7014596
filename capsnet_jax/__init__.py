"""Att-CapNet, the attentive capsule network of Zhang et al.: a marked pair in, relations out."""
