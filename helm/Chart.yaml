apiVersion: v2
name: ticketplan
description: "A ticket-handling agent: a model reads, a planner decides, and every step is audited."
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
