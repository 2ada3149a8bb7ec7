# The connections and helpdesks of compose.yaml: see docs/actions.md and docs/helpdesks.md.
# Write a secret as ${NAME}, and put NAME=value in connections.env beside this file, which git ignores.
connections: {}
helpdesks: {}
