"""Small labelled datasets, made from formulas."""

import numpy as np
import xarray


def weather(times=6, hours=6, step=30.0):
    """Waves that move east on a globe, and differ at every place, time and level."""
    coords = {
        "time": np.datetime64("2020-01-01") + np.arange(times) * np.timedelta64(hours, "h"),
        "level": ("level", [500, 850], {"units": "hPa"}),
        "lat": ("lat", np.arange(-90 + step / 2, 90, step), {"units": "degrees_north"}),
        "lon": ("lon", np.arange(0, 360, step), {"units": "degrees_east"}),
    }
    data = xarray.Dataset(coords=coords)
    east, north = np.radians(data.lon), np.radians(data.lat)
    wave = np.sin(east - (data.time - data.time[0]) / np.timedelta64(24, "h")) * np.exp(north)
    t, z = 280 + 5 * wave, data.level * (3 + wave**2)
    data["t"] = (("time", "lat", "lon"), t.transpose("time", "lat", "lon").values, {"units": "K"})
    dims = ("time", "level", "lat", "lon")
    data["z"] = (dims, z.transpose(*dims).values, {"units": "m**2 s**-2"})
    return data
