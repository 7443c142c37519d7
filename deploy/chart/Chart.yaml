apiVersion: v2
name: throng
description: A fleet of Throng servers on Agones, one world to each
type: application
version: 0.1.0
appVersion: 0.1.0
