connections:
  compliance: {kind: a2a, url: "http://127.0.0.1:8752", headers: {Authorization: "Bearer ${DESK_KEY}"}}
