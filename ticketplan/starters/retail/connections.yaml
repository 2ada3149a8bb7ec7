# Where the policy's calls go. Name this file in TICKETPLAN_CONNECTIONS.
connections:
  shop:
    kind: http
    url: http://127.0.0.1:8750                                # your shop's API; docs/starter.md lists the routes
    # headers: {Authorization: "Bearer ${SHOP_TOKEN}"}      # ${NAME} is an environment variable
