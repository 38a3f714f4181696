"""A stand-in for Home Assistant's websocket API, with replies in the shapes that 2026.12 gives."""

import asyncio
import threading
from contextlib import contextmanager

from aiohttp import web

TOKEN = "eyJ.a-secret-token.sig"


class FakeHouse:
    def __init__(self):
        self.language, self.state, self.triggers, self.requests = "en", "RUNNING", [], []
        self.states, self.entries, self.exposed, self._subscribed = [], {}, {}, []
        self.devices = [{"id": "d", "area_id": "study"}]
        self.areas = [
            {"area_id": "study", "name": "Study", "aliases": ["den"], "floor_id": "up"},
            {"area_id": "dungeon", "name": "Dungeon", "aliases": [], "floor_id": "down"},
        ]
        self.floors = [{"floor_id": k, "name": f"{k}stairs", "aliases": []} for k in ("up", "down")]

    def add(self, name, domain="light", to="conversation", aliases=(None,), area=None):
        key = f"{domain}.e{len(self.states)}"
        self.states.append({"entity_id": key, "state": "on", "attributes": {"friendly_name": name}})
        self.entries[key] = {"aliases": list(aliases), "area_id": area, "device_id": "d"}
        self.exposed |= {key: {to: True}} if to else {}

    def announce(self):
        for socket, number in self._subscribed:
            event = socket.send_json({"id": number, "type": "event", "event": {}})
            asyncio.run_coroutine_threadsafe(event, self._loop).result()

    def _result(self, message):
        return {
            "get_config": {"language": self.language, "state": self.state},
            "homeassistant/expose_entity/list": {"exposed_entities": self.exposed},
            "config/entity_registry/get_entries": self.entries,
            "config/device_registry/list": self.devices,
            "config/area_registry/list": self.areas,
            "config/floor_registry/list": self.floors,
            "get_states": self.states,
            "conversation/sentences/list": {"trigger_sentences": self.triggers},
            "subscribe_events": None,
        }[message["type"]]

    async def _converse(self, request):
        self.requests.append(request.path)
        await (socket := web.WebSocketResponse()).prepare(request)
        await socket.send_json({"type": "auth_required", "ha_version": "2026.12.4"})
        known = (await socket.receive_json())["access_token"] == TOKEN
        await socket.send_json({"type": "auth_ok" if known else "auth_invalid"})
        async for each in socket:
            message = each.json()
            self._subscribed += [(socket, message["id"])] * ("event_type" in message)
            result = {"type": "result", "success": True, "result": self._result(message)}
            await socket.send_json({"id": message["id"], **result})
        return socket

    @contextmanager
    def running(self):
        """Gives its address. /moved leads on to the API, /page is none, and /mute hangs up."""

        async def other(request):
            if request.path == "/moved":
                raise web.HTTPFound("/api/websocket")
            if request.path == "/mute":
                await (socket := web.WebSocketResponse()).prepare(request)
                return socket
            return web.Response(text="<html>")

        app, self._loop = web.Application(), asyncio.new_event_loop()
        app.add_routes([web.get("/api/websocket", self._converse), web.get("/{other}", other)])
        self._loop.run_until_complete((runner := web.AppRunner(app, shutdown_timeout=0.1)).setup())
        self._loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
        (thread := threading.Thread(target=self._loop.run_forever)).start()
        try:
            yield f"http://127.0.0.1:{runner.addresses[0][1]}"
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            thread.join()
