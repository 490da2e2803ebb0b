import numpy as np
import pandas as pd
import pytest

from firstrung.denoise.shards import read_shard
from firstrung.tables.write import write_chunks


@pytest.mark.parametrize("count", [1, 2, 3, 7, 40])
def test_shards_add_up_to_the_table(tmp_path, count):
    identifiers = pd.array([None, *(2**60 + np.arange(24))], "Int64")
    table = pd.DataFrame({"source_id": identifiers, "parallax": np.arange(25.0)})
    table.attrs = {"simulated": True}
    path = tmp_path / "stars.parquet"
    write_chunks([table[:10], table[10:11], table[11:]], path)
    chunks = [chunk for k in range(count) for chunk in read_shard(path, k, count)]
    assert all(chunk.attrs == table.attrs for chunk in chunks)
    pd.testing.assert_frame_equal(pd.concat(chunks, ignore_index=True), table)
