"""Gymnasium's environments with discrete actions, as games for one."""
