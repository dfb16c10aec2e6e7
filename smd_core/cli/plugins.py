import click

from smd_core.cli.options import plugin_option
from smd_core.errors import UsageError, unknown


@click.command("plugins")
@click.argument("name", required=False)
@plugin_option
def command(name: str | None, plugins: tuple[str, ...]) -> None:
    """List the installed plugins, or explain one and its options."""
    from smd_core.plugins.explaining import explain, overview
    from smd_core.plugins.hooks import KINDS
    from smd_core.plugins.registry import as_registry

    registry = as_registry(plugins)
    installed = [plugin for kind in KINDS for plugin in registry.all(kind).values()]
    if name is None:
        click.echo(overview(installed))
    elif named := [plugin for plugin in installed if plugin.name == name]:
        click.echo("\n\n".join(map(explain, named)))
    else:
        raise UsageError(unknown("plugin", name, (plugin.name for plugin in installed)))
