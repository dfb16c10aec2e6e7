"""Recordings and exports at URLs: on the web, in object stores and on file servers."""
