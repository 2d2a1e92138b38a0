"""The parts of nbgrader that are not its public interface, each behind a function of ours.

A new release of nbgrader can break only these modules and the plug-ins beside this folder.
"""
