"""The learn loop: reports in, lessons out. One replica at a time is the learner."""
