"""The `hashtag` kind of edit: #throwbackthursday gives "throwback thursday"."""
