"""The parts that a model file can hold, and how earlier versions of each become today's.

A tag never changes. To rename or move a class, change its place here. To add, rename or change a
field, append a migration.
"""

from typing import Any

from hepatica.core import Stored, Tags, added, renamed


def _scan_plan_2(fields: dict[str, Any]) -> dict[str, Any]:
    """No release wrote a plan whose ``staggers`` was false."""
    kept = {name: value for name, value in fields.items() if name != "staggers"}
    return added(
        tolerances=(0.1,) * 3,
        organ_margin_mm=0.0,
        organ=None,
        appearance=None,
        knows_ct=fields["in_hounsfield"],
    )(kept)


def _unet_layout_2(fields: dict[str, Any]) -> dict[str, Any]:
    """No release wrote a layout whose ``branch_batch_norm`` was false."""
    kept = {name: value for name, value in fields.items() if name != "branch_batch_norm"}
    return added(narrowed=0)(kept)


PARTS = Tags(
    {
        "Chain": Stored("hepatica.core:Chain"),
        # The table
        "Schema": Stored(
            "hepatica.cohort:Schema",
            [
                added(outcome_label=None, start=None, outline=None, typical_time=None),
                added(horizons=(), competing=(), ordered=False),
            ],
        ),
        "Column": Stored("hepatica.cohort:Column", [added(label=None)]),
        # Networks' layers
        "Dense": Stored("hepatica.nets:Dense"),
        "Series": Stored("hepatica.nets:Series"),
        "SideBySide": Stored("hepatica.nets:SideBySide"),
        "Residual": Stored("hepatica.nets:Residual"),
        "Noise": Stored("hepatica.nets:Noise"),
        # Validation
        "Estimate": Stored("hepatica.validation:Estimate"),
        "CaseMix": Stored("hepatica.validation:CaseMix"),
        "Distribution": Stored("hepatica.validation:Distribution", [added(quarters=(), values=())]),
        "Recalibrated": Stored("hepatica.validation:Recalibrated"),
        # Values
        "Equations": Stored("hepatica.tabular:Equations", [added(unused=())]),
        "Linear": Stored("hepatica.tabular:Linear"),
        "Equation": Stored("hepatica.tabular:Equation", [added(levels={})]),
        "Stepwise": Stored("hepatica.tabular:Stepwise"),
        "Term": Stored("hepatica.tabular:Term"),
        "Inference": Stored("hepatica.tabular:Inference"),
        "Pooled": Stored("hepatica.tabular:Pooled"),
        "Draws": Stored("hepatica.tabular:Draws"),
        "CauseSpecific": Stored("hepatica.tabular:CauseSpecific"),
        "Kernel": Stored("hepatica.tabular:Kernel"),
        "Neighbours": Stored("hepatica.tabular:Neighbours"),
        "Ranks": Stored("hepatica.tabular:Ranks"),
        "Trees": Stored("hepatica.tabular:Trees"),
        "Blend": Stored("hepatica.tabular.auto:Blend"),
        "Additive": Stored("hepatica.tabular.auto:Additive"),
        "SoftTrees": Stored("hepatica.tabular.auto:SoftTrees"),
        "Squash": Stored("hepatica.tabular.networks:Squash"),
        "UnitRange": Stored("hepatica.tabular.networks:UnitRange"),
        "NetworkBag": Stored("hepatica.tabular.networks:NetworkBag"),
        "EncoderBag": Stored("hepatica.tabular.networks:EncoderBag"),
        "Combined": Stored("hepatica.tabular.cytology:Combined"),
        "Discriminants": Stored("hepatica.tabular.cytology:Discriminants", [renamed(say="votes")]),
        "ScoreFormula": Stored("hepatica.tabular.scores:ScoreFormula"),
        "WeightedSum": Stored("hepatica.tabular.scores:WeightedSum"),
        # Clips
        "ClipColumns": Stored(
            "hepatica.ceus:ClipColumns",
            [added(grid_s=(2, 4, 6, 9, 12, 16, 20, 25, 32, 40, 50, 62, 76, 92, 110))],
        ),
        # Scans
        "ScanModel": Stored("hepatica.mri:ScanModel", [added(organ_finder=None)]),
        "ScanPlan": Stored("hepatica.mri:ScanPlan", [_scan_plan_2]),
        "UNetLayout": Stored("hepatica.mri:UNetLayout", [_unet_layout_2]),
        "LesionRisk": Stored("hepatica.mri:LesionRisk"),
        "RadiomicsColumns": Stored("hepatica.mri:RadiomicsColumns"),
        # The whole
        "Model": Stored(
            "hepatica.models:Model",
            [
                added(development_metrics={}, training_sketch=None, recalibration_sketches=()),
                added(rule_in=None, specificity=None, prevalence=None),
            ],
        ),
        "Accruing": Stored("hepatica.models:Accruing"),
        "Drawn": Stored("hepatica.models:Drawn"),
        "Refitted": Stored("hepatica.models:Refitted", [added(link="logit")]),
        "Spread": Stored("hepatica.models:Spread", [added(link="logit")]),
        "Fused": Stored("hepatica.models:Fused", [added(correlation=0.5)]),
    }
)
