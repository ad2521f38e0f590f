"""Finite-size scaling: from curves to Tc and the exponents."""
