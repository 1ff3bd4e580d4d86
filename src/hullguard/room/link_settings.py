"""The room file's `[modbus]` and `[record]` tables."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, IPvAnyAddress, StrictInt, model_validator

from hullguard.room.validation import Number, Table, checked_path


class ModbusSettings(Table):
    address: IPvAnyAddress = Field(default="127.0.0.1", validate_default=True)
    port: Annotated[StrictInt, Field(ge=1, le=65535)] = 5020
    watchdog_s: Annotated[Number, Field(ge=0, le=10)] = 0.4


class RecordSettings(Table):
    folder: Annotated[Path, AfterValidator(checked_path)] = Path("recordings")
    pictures: bool = False
    file_mb: Annotated[Number, Field(ge=0.1, le=4000)] = 64
    total_mb: Annotated[Number, Field(gt=0)] = 4000

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.total_mb < 2 * self.file_mb:
            raise ValueError("total_mb must be at least twice file_mb")
        return self
