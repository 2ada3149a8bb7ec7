# For workers that start at the top of the checkout, with .venv activated.
connections:
  crm: {kind: mcp, command: [python, examples/investigation/crm.py]}
  erp: {kind: http, url: "http://127.0.0.1:8751"}
  logs: {kind: mcp, command: [python, examples/investigation/logs.py]}
